"""How the agent talks to the AWS APIs: credentials, clocks, endpoints, and replies that fail."""
import json

import pytest

from harness.imds import CREDENTIALS, ROLES, SPOT, TARGET_STATE
from harness.metrics import Metrics
from harness.server import Reply, self_signed

INSTANCES = "autoscaling:DescribeAutoScalingInstances"
HOOKS = "autoscaling:DescribeLifecycleHooks"
HEARTBEAT = "autoscaling:RecordLifecycleActionHeartbeat"
COMPLETE = "autoscaling:CompleteLifecycleAction"


@pytest.fixture(autouse=True)
def our_hook(cloud):
    cloud.group.add_hook()


def wait_for_start_up(agent, cloud):
    agent.wait_for(lambda: cloud.calls(HOOKS, "ok"))
    agent.wait_phase("watching")


def test_it_is_silent_at_rest(agent, cloud):
    cloud.elb.add_target_group()
    wait_for_start_up(agent.start(), cloud)
    agent.wait_polls(TARGET_STATE, 1)
    calls = len(cloud.calls())
    agent.wait_polls(TARGET_STATE, 3)
    assert len(cloud.calls()) == calls
    assert not cloud.writes()
    assert agent.json("status")["instance"] == {
        "id": cloud.instance.id, "type": cloud.instance.type, "zone": cloud.instance.zone,
        "region": cloud.region, "group": cloud.group.name}


def test_credentials_near_their_end_are_replaced_before_use(agent, cloud):
    cloud.imds.rotate_credentials(lifetime=200)
    wait_for_start_up(agent.start(), cloud)
    cloud.imds.latency = 0.1  # so that the other calls begin while the first is still fetching
    agent.wait_polls(SPOT, 4)  # fetches are at least a second apart
    earlier = len(cloud.calls())
    fresh = cloud.imds.rotate_credentials()
    cloud.group.scale_in()
    agent.wait_phase("released")
    assert cloud.calls(COMPLETE)[-1].key == fresh.id
    assert {call.key for call in cloud.calls()[earlier:]} == {fresh.id}


def test_credentials_that_aws_rejects_are_fetched_again(agent, cloud):
    wait_for_start_up(agent.start(), cloud)
    cloud.imds.credentials.expires = 0
    cloud.imds.rotate_credentials()
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_old_credentials_are_kept_while_there_are_no_newer(agent, cloud):
    cloud.imds.rotate_credentials(lifetime=200)
    wait_for_start_up(agent.start(), cloud)
    cloud.imds.faults.set(CREDENTIALS, 500)
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("path, fault", [
    (ROLES, 404), (CREDENTIALS, "malformed"),
    (CREDENTIALS, Reply(body=json.dumps({"Code": "AssumeRoleUnauthorizedAccess", "Message": "no"})))],
    ids=["no role", "malformed", "not assumable"])
def test_credentials_that_come_late_are_used(agent, cloud, path, fault):
    cloud.imds.faults.set(path, fault)
    agent.start().wait_for(lambda: cloud.imds.polls(path))
    agent.wait_polls()
    assert not cloud.calls()
    cloud.imds.faults.heal()
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("lifetime", [None, 3600], ids=["user", "session"])
def test_keys_in_the_environment_win_and_reach_no_hook(agent, cloud, lifetime):
    key = cloud.api.keys.issue(lifetime)
    agent.env.update(AWS_ACCESS_KEY_ID=key.id, AWS_SECRET_ACCESS_KEY=key.secret)
    if key.token:
        agent.env["AWS_SESSION_TOKEN"] = key.token
    hook = agent.hook("drain")
    cloud.group.scale_in()
    agent.start().wait_phase("released")
    assert {call.key for call in cloud.calls()} == {key.id}
    assert not {key.id, key.secret, key.token} & set(hook.wait().env.values())


def test_secrets_stay_out_of_the_log_and_the_files(agent, cloud):
    cloud.group.scale_in()
    agent.start({"log.level": "debug"}).wait_phase("released")
    written = agent.log() + agent.status_file.read_text() + agent.journal_file.read_text()
    token = cloud.imds.polls(SPOT)[0].headers["X-aws-ec2-metadata-token"]
    for secret in (cloud.imds.credentials.secret, cloud.imds.credentials.token, token):
        assert secret not in written


@pytest.mark.parametrize("skew", [-7200, 7200])
def test_requests_are_signed_by_the_clock_of_aws(agent, cloud, skew):
    cloud.skew = skew
    cloud.imds.rotate_credentials()
    cloud.group.scale_in()
    agent.start()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_the_region_can_be_overridden(agent, cloud):
    cloud.region = agent.env["AWS_REGION"] = "cn-north-1"
    wait_for_start_up(agent.start(), cloud)
    assert cloud.calls(INSTANCES, "ok")


def test_a_services_own_endpoint_beats_the_general_one(agent, cloud, webhook):
    agent.env.update(AWS_ENDPOINT_URL=webhook.url, AWS_ENDPOINT_URL_AUTO_SCALING=cloud.api.url + "/")
    cloud.group.scale_in()
    agent.start().wait_phase("released")
    assert not webhook.requests


@pytest.mark.parametrize("cloud", [{"tls": True}], indirect=True)
@pytest.mark.parametrize("variable", ["AWS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_tls_trusts_the_named_bundle(agent, cloud, variable):
    agent.env[variable] = agent.env.pop("AWS_CA_BUNDLE")
    cloud.group.scale_in()
    agent.start()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("cloud", [{"tls": True}], indirect=True)
def test_tls_refuses_a_wrong_certificate(agent, cloud):
    agent.env["AWS_CA_BUNDLE"] = str(self_signed(agent.root, "other")[1])
    agent.start().wait_log("certificate")
    assert not cloud.calls()


@pytest.mark.parametrize("cloud", [{"tls": True}], indirect=True)
def test_api_calls_take_the_proxy(agent, cloud, webhook):
    webhook.faults.set("*", 403)
    agent.env["HTTPS_PROXY"] = webhook.url
    request = agent.start().wait_for(lambda: webhook.requests)[0]
    assert (request.method, request.path) == ("CONNECT", f"127.0.0.1:{cloud.api.port}")
    assert not cloud.calls()


@pytest.mark.parametrize("action", [INSTANCES, HOOKS, COMPLETE])
def test_a_throttled_call_is_tried_again(agent, cloud, action):
    cloud.api.throttle(action, times=2)
    cloud.group.scale_in()
    agent.start().wait_status(phase="released", outcome="clean")
    assert len(cloud.calls(action, "fault")) == 2


@pytest.mark.parametrize("fault", ["malformed", "empty", "huge", "reset", "truncated", 503,
                                   Reply(body="<a>" * 30000)],
                         ids=lambda fault: "nested" if isinstance(fault, Reply) else None)
def test_a_bad_reply_about_hooks_does_not_mean_that_there_are_none(agent, cloud, fault):
    cloud.api.faults.set(HOOKS, fault, times=2)
    cloud.group.scale_in()
    agent.start()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("fault", ["malformed", "empty"])
def test_a_bad_reply_to_the_completion_is_no_completion(agent, cloud, fault):
    cloud.api.faults.set(COMPLETE, fault, times=1)
    cloud.group.scale_in()
    agent.start()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_a_denied_look_up_is_a_warning_and_a_noted_problem_until_it_works(agent, cloud):
    metrics = Metrics(agent)
    cloud.api.deny(HOOKS)
    agent.start().wait_for(lambda: HOOKS in str(agent.status()["warnings"]))
    assert metrics.samples()["warnings"] == 1
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    problems = agent.problems().values()
    assert [(each["effect"], HOOKS in each["cause"]) for each in problems] == [("noted", True)]

    cloud.api.faults.heal()
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert not agent.wait_phase("released")["warnings"]


@pytest.mark.parametrize("why", ["no hook is wanted", "no group"])
def test_a_denial_that_costs_nothing_is_no_warning(agent, cloud, why):
    cloud.api.allowed = set()
    cloud.group.remove() if why == "no group" else agent.configure({"autoscaling.lifecycle_hooks": []})
    agent.start().wait_for(lambda: cloud.calls(INSTANCES))
    agent.wait_polls()
    cloud.imds.spot()
    status = agent.wait_status(phase="drained", outcome="clean")
    assert (status["warnings"], status["problems"]) == ([], [])


def test_a_denied_completion_is_named_and_is_no_release(agent, cloud):
    cloud.api.deny(COMPLETE)
    cloud.group.scale_in()
    agent.start().wait_log(COMPLETE)
    agent.wait_for(lambda: COMPLETE in str(agent.status()["warnings"]) and COMPLETE in str(agent.problems()))
    assert agent.status()["phase"] == "drained"


def test_an_api_that_takes_six_seconds_for_every_call_is_waited_for(agent, cloud):
    cloud.api.latency = 6
    cloud.group.scale_in()
    agent.start({"load_balancer.enabled": False}).wait_status(phase="released", outcome="clean")


def test_the_completion_does_not_wait_for_a_heartbeat_that_hangs(agent, cloud):
    cloud.api.faults.set(HEARTBEAT, "slow")
    drain = agent.hook("drain", blocking=True)
    cloud.group.scale_in()
    agent.start().wait_for(lambda: cloud.calls(HEARTBEAT))
    drain.release()
    agent.wait_phase("released")
    assert "no answer" not in agent.log()


def test_a_role_with_no_permissions_still_drains_for_spot(agent, cloud):
    cloud.api.allowed = set()
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")


@pytest.mark.parametrize("outage", ["refusing", "hanging"])
def test_an_api_outage_never_stops_spot_polling(agent, cloud, outage):
    """The endpoint is down from before the agent starts until after the drain has begun."""
    cloud.api.refuse() if outage == "refusing" else cloud.api.faults.set("*", "slow")
    hook = agent.hook("notice")
    agent.start().wait_polls(count=4)
    cloud.imds.spot()
    hook.wait()

    cloud.api.listen() if outage == "refusing" else cloud.api.faults.heal()
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_a_hanging_api_does_not_hold_back_drain_hooks_for_long(agent, cloud):
    """Whether there are load balancers to wait for cannot be learned."""
    cloud.api.faults.set("*", "slow")
    hook = agent.hook("drain")
    deadline = cloud.imds.spot(10)
    agent.start()
    assert hook.wait().started < deadline
