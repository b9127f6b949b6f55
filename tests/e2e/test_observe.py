"""agent.observe_only."""
import pytest

from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-drain")

OBSERVE = {"agent.observe_only": True}


def test_a_notice_is_reported_and_planned_and_nothing_is_done(agent, cloud, node, webhook):
    pod = node.add_pod("web")
    cloud.elb.add_target_group()
    cloud.add_ecs().add_task("batch")
    agent.hook_every_stage()
    agent.start({**OBSERVE, "ecs.agent_endpoint": cloud.ecs.url, "webhook": [{"url": webhook.url}]})
    cloud.imds.spot()

    for planned in (f"cordon Node {node.name}", "deregister from target group web", "DRAINING",
                    "hook drain/10-test: starts", f"{pod.label}: asked to leave"):
        agent.wait_log(planned)
    [report] = agent.wait_for(webhook.posts)
    assert (report["event"], report["notice"], report["observe_only"]) == ("notice", "spot", True)
    agent.wait_polls(count=4)
    status = agent.json("status")
    assert (status["phase"], status["outcome"], status["observe_only"]) == ("warned", None, True)
    assert agent.log().count("The plan would be") == 1
    assert not agent.stages_run() and not cloud.writes()
    assert node.pristine and pod.untouched and not [call for call in node.calls() if call.writes]


def test_our_own_termination_hook_is_completed_at_once_and_an_adopted_one_is_not_touched(agent, cloud):
    cloud.group.add_hook()
    cloud.group.add_hook("old-handler")
    agent.hook("drain", blocking=True)
    agent.start({**OBSERVE, "autoscaling.lifecycle_hooks": ["*"], "autoscaling.on_failure": "abandon"})
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    adopted = cloud.instance.action("old-handler")
    holds(lambda: not adopted.result and not adopted.heartbeats, 2)


def test_a_launch_is_not_gated(agent, cloud):
    cloud.group.add_launch_hook()
    agent.hook("launch", "exit 1")
    cloud.group.launch()
    agent.start(OBSERVE)
    assert cloud.instance.wait_result("lastcall-launch") == "CONTINUE"
    assert not agent.stages_run()


def test_a_drain_by_hand_is_refused_but_can_be_planned(agent):
    agent.hook("drain")
    agent.start(OBSERVE)
    for words in (["drain"], ["drain", "--as", "spot"]):
        assert "observe_only" in agent.cli(*words, expect=1).stderr
    assert agent.json("drain", "--dry-run")["hooks"][0]["start_at"] == 0
    assert agent.json("status")["phase"] == "watching"


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_earlier_changes_are_undone(agent, cloud, node, how):
    targets = cloud.elb.add_target_group()
    resume = agent.hook("resume")
    agent.start().cli("drain")
    assert node.cordoned
    agent.configure(OBSERVE)
    agent.cli("reload") if how == "reload" else agent.restart()
    agent.wait_status(phase="watching", outcome=None)
    assert node.pristine and targets.ports(cloud.instance.id) == [80] and not resume.runs


def test_a_host_that_is_going_away_is_not_put_back_to_work(agent, cloud, node):
    agent.start()
    cloud.imds.spot()
    agent.wait_phase("drained")
    agent.configure(OBSERVE)
    agent.cli("reload")
    agent.wait_phase("resuming")
    holds(lambda: node.cordoned, 2)


def test_turning_it_off_acts_on_the_notice_that_is_active(agent, cloud):
    agent.hook_every_stage()
    agent.start(OBSERVE)
    cloud.imds.spot()
    agent.wait_phase("warned")
    agent.configure({"agent.observe_only": False})
    agent.cli("reload")
    agent.wait_status(phase="drained", outcome="clean")
    agent.wait_for(lambda: sorted(agent.stages_run()) == ["drain", "notice", "post-drain", "pre-drain"])
