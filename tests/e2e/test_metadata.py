"""IMDSv2: tokens, IPv6, proxies, and replies that are wrong."""

import pytest

from harness.imds import IDENTITY, LIFE_CYCLE, MAINTENANCE, REBALANCE, SOURCES, SPOT, TARGET_STATE, TOKEN
from harness.measure import anonymous_memory, descriptors, disturb
from harness.server import Reply

QUICK = {"spot.interval": "50ms"}
BAD_NOTICES = {
    **{name: name for name in ("malformed", "empty", "nested", "huge", "reset", "truncated")},
    **{str(status): status for status in (400, 403, 500)},
    "redirect": Reply(302, headers={"Location": REBALANCE}),
    "wrong types": Reply(body='{"action": 7, "time": ["2027-01-05T18:02:00Z"]}'),
    "not an object": Reply(body="null"),
    "not a time": Reply(body='{"action": "terminate", "time": "soon"}')}


def source(agent, name):
    return agent.json("status")["sources"][name]


def test_every_source_is_polled_at_start_up_with_one_token(agent, cloud):
    agent.start().wait_for(lambda: all(source(agent, name)["last_success"] for name in SOURCES))
    agent.wait_polls()
    assert all(source(agent, name)["healthy"] for name in SOURCES)
    assert len(cloud.imds.polls(TOKEN)) == 1


def test_a_source_whose_reply_never_changes_still_shows_its_latest_success(agent):
    agent.start().wait_polls(TARGET_STATE, 3)
    for name in ("spot", "scale-in", "rebalance"):
        before = source(agent, name)["last_success"]
        agent.wait_for(lambda: source(agent, name)["last_success"] > before)


def test_a_token_that_has_died_is_renewed(agent, cloud):
    agent.start().wait_polls()
    cloud.imds.expire_tokens()
    cloud.imds.spot()
    agent.wait_phase("drained")
    assert 401 in [request.status for request in cloud.imds.requests]


@pytest.mark.parametrize("fault", [403, 503, "empty", "reset", "huge", Reply(body="a\r\nX-Injected: b")],
                         ids=lambda fault: "two lines" if isinstance(fault, Reply) else None)
def test_with_no_token_it_keeps_asking_and_never_falls_back_to_imdsv1(agent, cloud, fault):
    cloud.imds.faults.set(TOKEN, fault)
    agent.start().wait_for(lambda: len(cloud.imds.polls(TOKEN)) >= 3)
    assert not source(agent, "spot")["healthy"]
    assert not any("X-Injected" in request.headers for request in cloud.imds.requests)
    cloud.imds.faults.heal()
    cloud.imds.spot()
    agent.wait_phase("drained")


def test_metadata_that_comes_up_late_is_found(agent, cloud):
    cloud.imds.refuse()
    hook = agent.hook("drain")
    agent.start().wait_for(lambda: source(agent, "spot")["error"])
    cloud.imds.spot()
    cloud.imds.listen()
    hook.wait()
    agent.wait_for(lambda: agent.json("status")["instance"]["id"] == cloud.instance.id)


@pytest.mark.parametrize("fault", ["malformed", "slow"])
def test_a_bad_identity_document_does_not_hide_a_spot_notice(agent, cloud, fault):
    cloud.imds.faults.set(IDENTITY, fault)
    hook = agent.hook("drain")
    cloud.imds.spot(20)
    agent.start()
    assert hook.wait().env["LASTCALL_NOTICE"] == "spot"


@pytest.mark.parametrize("cloud", [{"ipv6": True}], indirect=True)
def test_ipv6(agent, cloud):
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", notice="spot")


def test_an_endpoint_may_end_in_a_slash(agent, cloud):
    agent.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] += "/"
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", notice="spot")


def test_metadata_never_goes_through_a_proxy(agent, cloud, webhook):
    webhook.faults.set("*", 502)
    agent.env.update(dict.fromkeys(("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"), webhook.url))
    cloud.imds.spot()
    agent.start().wait_status(notice="spot")
    assert not [request.path for request in webhook.requests if "/latest/" in request.path]


@pytest.mark.parametrize("fault", BAD_NOTICES.values(), ids=BAD_NOTICES)
def test_a_bad_reply_changes_nothing_and_is_logged_once(agent, cloud, fault):
    agent.hook_every_stage()
    agent.start(QUICK).wait_log("has no lifecycle hook of ours")
    agent.wait_polls(count=4)
    lines = len(agent.log().splitlines())
    cloud.imds.faults.set(SPOT, fault)
    agent.wait_polls(count=5)

    status = agent.json("status")
    assert (status["phase"], status["notices"], agent.stages_run()) == ("watching", [], [])
    assert not status["sources"]["spot"]["healthy"] and status["sources"]["spot"]["error"]
    assert status["sources"]["scale-in"]["healthy"]
    agent.wait_for(lambda: len(agent.log().splitlines()) > lines)
    assert len(agent.log().splitlines()) == lines + 1

    cloud.imds.faults.heal()
    agent.wait_for(lambda: source(agent, "spot")["healthy"])


@pytest.mark.parametrize("fault", ["malformed", "empty", 500])
def test_a_bad_reply_neither_starts_nor_ends_a_scale_in(agent, cloud, fault):
    cloud.group.scale_in()
    agent.start().wait_phase("drained")
    cloud.imds.faults.set(TARGET_STATE, fault)
    agent.wait_for(lambda: not source(agent, "scale-in")["healthy"])
    assert agent.json("status")["phase"] == "drained"


@pytest.mark.parametrize("fault", ["slow", "drip"])
def test_slow_sources_do_not_delay_the_spot_source(agent, cloud, fault):
    for path in (TARGET_STATE, REBALANCE, MAINTENANCE):
        cloud.imds.faults.set(path, fault)
    hook = agent.hook("drain")
    agent.start(QUICK).wait_polls(count=10)
    assert len(cloud.imds.polls(TARGET_STATE)) < 5, "the Spot polls took turns with the slow ones"
    cloud.imds.spot()
    hook.wait()


@pytest.mark.parametrize("fault", ["slow", "drip"])
def test_a_reply_that_never_ends_is_given_up(agent, cloud, fault):
    cloud.imds.faults.set(SPOT, fault, times=1)
    cloud.imds.spot()
    agent.start().wait_phase("drained")


@pytest.mark.parametrize("status", [429, 503])
def test_throttling_slows_polling_but_never_stops_it(agent, cloud, status):
    cloud.imds.faults.set(SPOT, status)
    agent.start({"spot.interval": "100ms"}).wait_for(lambda: len(cloud.imds.polls(SPOT)) >= 5)
    polls = cloud.imds.polls(SPOT)
    assert polls[4].time - polls[0].time > 0.6
    cloud.imds.faults.heal()
    cloud.imds.spot()
    agent.wait_phase("drained")


def test_an_event_code_that_is_no_word_reaches_no_hook(agent, cloud):
    cloud.imds.maintenance(86400, code='x"; $(true)', id="odd")
    cloud.imds.maintenance(86400, code="instance-stop", id="usual")
    hook = agent.hook("notice")
    agent.start().wait_for(lambda: hook.runs)
    agent.wait_polls()
    assert [run.env["LASTCALL_DETAIL"] for run in hook.runs] == ["instance-stop"]


def test_faults_leak_neither_descriptors_nor_memory(agent, cloud):
    """A thousand polls meet resets and bad replies while the API is down. The benchmark does 100,000."""
    cloud.api.refuse()
    agent.env["ASAN_OPTIONS"] = agent.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    agent.start({"spot.interval": "1ms"})
    disturb(agent, polls=500)
    memory, open_files = anonymous_memory(agent), descriptors(agent)
    disturb(agent, polls=1000)
    assert descriptors(agent) <= open_files
    assert anonymous_memory(agent) <= memory * 1.1 + 256 * 1024
    cloud.imds.spot()
    agent.wait_status(notice="spot")


def test_no_request_goes_out_without_a_token_however_tokens_are_refused(agent, cloud):
    """Each new token is refused at once, while other polls wait for it. The stand-in checks each request."""
    for path in (*SOURCES.values(), IDENTITY, LIFE_CYCLE):
        cloud.imds.faults.set(path, 401)
    for _ in range(20):
        agent.start({"spot.interval": "1ms"}).wait_polls(count=20)
        agent.stop()
    assert not cloud.violations


def test_a_metadata_service_that_takes_three_seconds_is_waited_for(agent, cloud):
    agent.start().wait_polls()
    cloud.imds.latency = 3
    agent.wait_polls()
    cloud.imds.spot()
    agent.wait_status(notice="spot")
