"""`lastcall drain --as` and `--reason`."""
import json

import pytest

from harness.metrics import Metrics

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-drain")

AWKWARD = 'kernel "5.10" \\ $(reboot) `id` {0} %s <!channel>\nlevel=error forged \x1b[31m é'


@pytest.mark.parametrize("notice, detail", [("spot", "terminate"), ("scale-in", "Terminated")])
def test_a_rehearsal_is_the_real_drain_under_that_notices_name(agent, cloud, webhook, notice, detail):
    cloud.group.add_hook()
    targets, metrics = cloud.elb.add_target_group(), Metrics(agent)
    agent.hook_every_stage()
    status = agent.start({"webhook": [{"url": webhook.url}]}).json("drain", "--as", notice)

    assert (status["notice"], status["outcome"], status["rehearsal"]) == (notice, "clean", True)
    assert 100 < status["seconds_left"] < 120 if notice == "spot" else status["deadline"] is None
    assert not targets.ports(cloud.instance.id) and cloud.calls("DeregisterTargets")
    assert metrics.nonzero("notices_total") == {"manual": 1}

    agent.wait_for(lambda: "notice" in agent.stages_run())
    agent.wait_polls()  # The drain does not wait for that script's end to be saved.
    agent.restart()
    agent.cli("resume")
    assert agent.wait_phase("watching")["last_episode"]["rehearsal"]
    assert targets.ports(cloud.instance.id) == [80]
    assert sorted(agent.stages_run()) == ["drain", "notice", "post-drain", "pre-drain", "resume"]
    assert {(run.env["LASTCALL_REHEARSAL"], run.env["LASTCALL_NOTICE"], run.env["LASTCALL_DETAIL"])
            for run in agent.hooks.runs()} == {("1", notice, detail)}
    agent.wait_for(lambda: webhook.posts("resuming"))
    assert {(report["notice"], report["rehearsal"]) for report in webhook.posts()} == {(notice, True)}
    assert not cloud.calls("CompleteLifecycleAction") and not cloud.calls("RecordLifecycleActionHeartbeat")


def test_a_spot_rehearsal_says_first_that_it_deletes_pods_and_then_does(agent, node):
    pod = node.add_pod("db", grace=2)
    node.add_budget(pod)
    command = agent.start().spawn("drain", "--as", "spot", "--within", "8s")
    assert "past their disruption budgets" in command.stderr.readline()
    assert pod.untouched
    assert "forced" in agent.finish(command).stdout and pod.deletions()
    assert node.condition()["reason"] == "SpotInterruption" and "rehearsal" in node.condition()["message"]


@pytest.mark.parametrize("finished", [True, False], ids=["after it", "in mid-hook"])
@pytest.mark.parametrize("real", ["spot", "scale-in", "manual", "maintenance"])
def test_a_real_notice_starts_a_new_episode_in_which_all_hooks_run_again(agent, cloud, webhook, real,
                                                                         finished):
    cloud.group.add_hook()
    hooks = agent.hook_every_stage()
    wait = "" if finished else '[ -z "$LASTCALL_REHEARSAL" ] || exec sleep 100'
    hooks["drain"] = agent.hook("drain", wait)
    if real == "maintenance":
        cloud.imds.maintenance(3608)
    agent.start({"webhook": [{"url": webhook.url}], "maintenance.lead": "1h"})
    command = agent.spawn("drain", "--as", "spot")
    rehearsed = hooks["drain"].wait().env["LASTCALL_EPISODE"]
    if finished:
        agent.finish(command)

    {"spot": cloud.imds.spot, "scale-in": cloud.group.scale_in, "manual": lambda: agent.cli("drain"),
     "maintenance": lambda: None}[real]()
    status = agent.wait_status(notice=real, rehearsal=False, outcome="clean")
    assert status["episode"] != rehearsed and status["last_episode"]["id"] == rehearsed
    assert [notice["kind"] for notice in status["notices"]] == [real]
    for stage in ("pre-drain", "drain", "post-drain"):
        env = hooks[stage].runs[-1].env
        assert "LASTCALL_REHEARSAL" not in env and env["LASTCALL_EPISODE"] == status["episode"]
    assert not hooks["resume"].runs
    agent.wait_for(lambda: [report for report in webhook.posts("outcome") if not report["rehearsal"]])
    assert all(report["rehearsal"] == (report["episode"] == rehearsed) for report in webhook.posts())
    if real == "scale-in":
        assert cloud.instance.wait_result() == "CONTINUE"


def test_a_notice_that_only_warns_leaves_the_rehearsal_alone(agent, cloud):
    episode = agent.start().json("drain", "--as", "scale-in")["episode"]
    cloud.imds.rebalance()
    agent.wait_for(lambda: len(agent.status()["notices"]) == 2)
    assert (agent.status()["episode"], agent.status()["rehearsal"]) == (episode, True)


def test_what_cannot_be_rehearsed_is_refused(agent):
    assert "spot or scale-in" in agent.cli("drain", "--as", "maintenance", expect=2).stderr
    agent.start().cli("drain", "--as", "spot")
    assert "lastcall resume" in agent.cli("drain", "--as", "scale-in", expect=1).stderr
    agent.cli("drain")
    assert "already being drained" in agent.cli("drain", "--as", "spot", expect=1).stderr


def test_the_reason_and_the_user_are_shown_and_stay_text(agent, node, webhook):
    agent.env["SUDO_USER"] = "operator"
    agent.start({"webhook": [{"url": webhook.url}, {"url": webhook.url + "/slack", "format": "slack"}]})
    agent.cli("drain", "--reason", AWKWARD)
    agent.wait_reports()
    agent.restart()

    for shown in (agent.json("status"), agent.wait_for(lambda: webhook.posts("outcome"))[0]):
        assert (shown["reason"], shown["user"]) == (AWKWARD, "operator")
    assert AWKWARD in node.condition()["message"] and "operator" in node.condition()["message"]
    for text in (agent.log(), agent.cli("status").stdout):
        assert "operator" in text and "$(reboot)" in text
        assert "\x1b" not in text and "\nlevel=error" not in text
    slack = agent.wait_for(lambda: [post["text"] for post in webhook.posts() if "text" in post])[0]
    assert "&lt;!channel&gt;" in slack and "<!channel>" not in slack


def test_a_reason_that_is_not_text_or_too_long(agent):
    agent.start()
    assert "500 bytes" in agent.cli("drain", "--reason", "x" * 501, expect=2).stderr
    status = json.loads(agent.cli("drain", "--json", "--reason", b"caf\xe9").stdout)
    assert (status["reason"], status["user"]) == ("caf\ufffd", "root")
