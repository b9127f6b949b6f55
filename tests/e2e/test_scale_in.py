"""Scale-in, and the lifecycle hook that holds the instance meanwhile."""
import pytest

from harness.imds import SPOT, TARGET_STATE
from harness.waiting import holds

HEARTBEAT, COMPLETE = "RecordLifecycleActionHeartbeat", "CompleteLifecycleAction"


def hooks_called(cloud):
    return {call.params["LifecycleHookName"] for call in cloud.calls(HEARTBEAT) + cloud.calls(COMPLETE)}


def test_the_hook_is_completed_as_soon_as_the_drain_ends(agent, cloud):
    """The hook's timeout is an hour, and the drain takes a moment."""
    cloud.group.add_hook(timeout=3600)
    hooks = agent.hook_every_stage()
    agent.start()
    cloud.group.scale_in()
    status = agent.wait_phase("released")

    [call] = cloud.calls(COMPLETE)
    assert call.params == {"AutoScalingGroupName": cloud.group.name, "InstanceId": cloud.instance.id,
                           "LifecycleHookName": "lastcall-terminate", "LifecycleActionResult": "CONTINUE"}
    assert call.time > hooks["post-drain"].wait().started
    assert (status["notice"], status["detail"], status["outcome"]) == ("scale-in", "Terminated", "clean")
    assert cloud.instance.state == "Terminated"


def test_a_group_with_no_hook_is_said_plainly(agent, cloud):
    """Nothing holds the instance, so the drain has no deadline and there is nothing to complete."""
    cloud.group.scale_in()
    status = agent.start().wait_phase("drained")
    agent.wait_log("has no lifecycle hook of ours for termination")
    assert (status["notice"], status["deadline"]) == ("scale-in", None)
    assert not hooks_called(cloud)


def test_a_hook_that_is_not_open_yet_is_tried_again(agent, cloud):
    """The metadata says Terminated while the group is still in Terminating, and rejects the completion."""
    cloud.group.add_hook()
    cloud.group.scale_in(held_back=True)
    agent.start().wait_phase("drained")
    agent.wait_for(lambda: cloud.calls(COMPLETE, "ValidationError"))
    holds(lambda: agent.status()["phase"] == "drained", 2)

    cloud.group.open_hooks()
    assert cloud.instance.wait_result() == "CONTINUE"
    agent.wait_status(phase="released", outcome="clean")


def test_other_owners_hooks_get_no_call(agent, cloud):
    """The group also has the hooks of EKS, ECS and CodeDeploy."""
    for name in ("Terminate-LC-Hook", "ecs-managed-draining-termination-hook", "CodeDeploy-managed-x",
                 "not-lastcall", "lastcall-terminate", "lastcall-second"):
        cloud.group.add_hook(name)
    cloud.group.add_launch_hook()
    cloud.group.scale_in()
    agent.start().wait_phase("released")

    assert hooks_called(cloud) == {"lastcall-terminate", "lastcall-second"}
    assert cloud.instance.wait_result("lastcall-second") == cloud.instance.wait_result() == "CONTINUE"
    assert cloud.instance.state == "Terminating:Wait"


def test_a_lone_foreign_hook_is_not_adopted(agent, cloud):
    """The only hook there is belongs to EKS."""
    cloud.group.add_hook("Terminate-LC-Hook")
    cloud.group.scale_in()
    agent.start().wait_phase("drained")
    agent.wait_polls()
    assert not hooks_called(cloud)


def test_a_hook_is_adopted_by_name(agent, cloud):
    cloud.group.add_hook("graceful-stop")
    cloud.group.add_hook("lastcall-terminate")
    cloud.group.scale_in()
    agent.start({"autoscaling.lifecycle_hooks": ["graceful-*"]}).wait_phase("released")
    assert hooks_called(cloud) == {"graceful-stop"}


@pytest.mark.parametrize("on_failure, script, result, state", [
    (None, "exit 3", "CONTINUE", "Terminated"),
    ("abandon", "exit 3", "ABANDON", "Terminating:Retained"),
    ("abandon", "exit 0", "CONTINUE", "Terminated")])
def test_the_result_after_a_failure_is_configurable(agent, cloud, on_failure, script, result, state):
    """The group keeps an instance whose termination hook is abandoned."""
    cloud.group.add_hook()
    cloud.group.retain_on_abandon = True
    agent.hook("drain", script)
    cloud.group.scale_in()
    agent.start(on_failure and {"autoscaling.on_failure": on_failure}).wait_phase("released")
    assert (cloud.instance.wait_result(), cloud.instance.state) == (result, state)


def test_a_standing_state_is_one_episode(agent, cloud, webhook):
    """The target state stays Terminated poll after poll, and the agent restarts halfway."""
    cloud.group.add_hook()
    agent.hook_every_stage()
    cloud.group.scale_in()
    agent.start({"webhook": [{"url": webhook.url, "format": "json"}]})
    episode = agent.wait_phase("released")["episode"]
    agent.wait_polls(TARGET_STATE, 1)
    agent.restart()
    agent.wait_polls(TARGET_STATE)

    assert sorted(agent.stages_run()) == ["drain", "notice", "post-drain", "pre-drain"]
    assert sorted((post["event"], post["episode"]) for post in webhook.posts()) == [
        ("notice", episode), ("outcome", episode)]
    assert agent.status()["episode"] == episode


def test_a_target_state_that_disappears_is_no_fault(agent, cloud):
    """The state was InService; after a reboot the path is 404 for good."""
    cloud.group.add_launch_hook()
    agent.start().wait_phase("watching")
    cloud.imds.withdraw(TARGET_STATE)
    agent.reboot()
    agent.wait_phase("watching")
    agent.wait_for(lambda: agent.json("status")["sources"]["scale-in"]["healthy"])
    cloud.imds.spot()
    agent.wait_status(phase="drained", notice="spot")


@pytest.mark.parametrize("state", ["Standby", "Detached", "SomeFutureState"])
def test_a_state_in_which_the_instance_keeps_running_is_no_notice(agent, cloud, state):
    agent.hook_every_stage()
    agent.start().wait_polls(TARGET_STATE, 1)
    cloud.group.place(state)
    agent.wait_polls(TARGET_STATE, 1)
    agent.wait_polls(SPOT)
    assert agent.status()["phase"] == "watching"
    assert not agent.stages_run()


def test_a_scale_in_that_is_called_off_resumes(agent, cloud):
    resume = agent.hook("resume")
    cloud.group.scale_in()
    agent.start().wait_phase("drained")
    cloud.group.place("InService")
    resume.wait()
    agent.wait_status(phase="watching", notice=None)


def test_a_scale_in_after_a_spot_notice_is_released_too(agent, cloud):
    cloud.group.add_hook()
    drain, last = agent.hook("drain"), agent.hook("post-drain")
    cloud.imds.spot()
    episode = agent.start().wait_phase("drained")["episode"]
    assert not hooks_called(cloud)

    cloud.group.scale_in()
    agent.wait_status(phase="released", episode=episode, notice="spot")
    assert (len(drain.runs), len(last.runs)) == (1, 2)


def test_a_hook_added_after_start_up_is_found(agent, cloud):
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks", "ok"))
    cloud.group.add_hook()
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_a_hook_that_someone_else_completed_is_let_go(agent, cloud):
    """The instance has moved on to Terminating:Proceed, so the rejection does not mean "not yet"."""
    cloud.group.add_hook()
    drain = agent.hook("drain", blocking=True)
    cloud.group.scale_in()
    agent.start()
    drain.wait()
    cloud.group.place("Terminated")
    cloud.instance.state = "Terminating:Proceed"
    cloud.instance.action().close("CONTINUE")
    drain.release()
    agent.wait_phase("released")


def test_an_instance_with_no_group_works_without_errors(agent, cloud):
    """It belongs to a fleet, or stands alone."""
    cloud.group.remove()
    agent.start().wait_for(lambda: cloud.calls("DescribeAutoScalingInstances"))
    agent.wait_polls(TARGET_STATE)
    assert agent.json("status")["instance"]["group"] is None
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert {call.action for call in cloud.calls()} == {"autoscaling:DescribeAutoScalingInstances"}
    assert len(cloud.calls()) <= 3
    assert "error" not in agent.log().lower()
