"""The launch gate, and warm pools."""
import pytest

from harness.imds import ROLES, TARGET_STATE
from harness.waiting import holds

LAUNCH = "lastcall-launch"


@pytest.fixture
def launching(cloud):
    cloud.group.add_launch_hook()
    cloud.group.launch()
    return cloud.instance.action(LAUNCH)


def test_the_gate_holds_the_launch_until_the_host_is_ready(agent, cloud):
    """Getting ready takes longer than the hook's timeout, and the agent is restarted meanwhile."""
    cloud.group.add_launch_hook(timeout=4)
    cloud.group.add_launch_hook("Launch-LC-Hook")
    warming = agent.hook("launch", name="10-warm", blocking=True)
    cloud.group.launch()
    action = cloud.instance.action(LAUNCH)
    agent.start().wait_for(lambda: any("10-warm" in name for name in agent.waiting()))
    assert agent.status()["phase"] == "launching"
    agent.wait_log("10-warm")
    agent.restart()
    holds(lambda: not action.result, 5)

    warming.release()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"
    agent.wait_phase("watching")
    assert {call.params["LifecycleHookName"] for call in cloud.writes()} == {LAUNCH}


def test_a_failing_launch_hook_is_tried_again(agent, cloud, launching):
    probe = agent.hook("launch", f"test -e {agent.root}/up")
    agent.start()
    assert probe.wait(2).env["LASTCALL_STAGE"] == "launch"
    assert not launching.result
    (agent.root / "up").touch()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_the_gate_waits_for_the_ecs_agent_to_register(agent, cloud, launching):
    ecs = cloud.add_ecs()
    ecs.registered = False
    ecs.refuse()
    agent.start({"ecs.agent_endpoint": ecs.url}).wait_for(lambda: "ecs" in agent.waiting())
    ecs.listen()
    agent.wait_for(lambda: len(ecs.requests) >= 2)
    assert not launching.result
    ecs.registered = True
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_launch_hook_that_opens_late_is_completed(agent, cloud):
    cloud.group.add_launch_hook()
    cloud.group.launch(held_back=True)
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    agent.wait_polls()
    cloud.group.open_hooks()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_group_that_learns_of_the_instance_late_is_found(agent, cloud):
    """Early in the boot there is no target state yet, and the API does not know the instance."""
    cloud.group.add_launch_hook()
    cloud.group.remove()
    agent.start().wait_for(lambda: cloud.calls() and cloud.imds.polls(TARGET_STATE))
    agent.wait_polls()
    cloud.group.launch()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_host_already_in_service_gates_nothing(agent, cloud):
    cloud.group.add_launch_hook()
    hook = agent.hook("launch")
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    agent.wait_polls(count=3)
    assert agent.status()["phase"] == "watching"
    assert not hook.runs and not cloud.writes()


def test_a_spot_notice_at_the_gate_drains_at_once(agent, cloud, launching):
    launch, drain = agent.hook("launch", blocking=True), agent.hook("drain")
    agent.start()
    launch.wait()
    cloud.imds.spot()
    drain.wait()
    agent.wait_status(phase="drained", notice="spot")


def test_the_old_host_drains_only_once_its_replacement_is_ready(make_agent, cloud):
    """Capacity Rebalancing: a recommendation, a launch, and the scale-in once the new host is in service."""
    cloud.group.add_launch_hook()
    cloud.group.add_hook()
    old, new = make_agent(), make_agent(cloud.add_instance())
    drain, warming = old.hook("drain"), new.hook("launch", blocking=True)
    cloud.imds.rebalance()
    old.start().wait_status(phase="warned", notice="rebalance")
    cloud.group.launch(new.instance, replaces=old.instance)
    new.start()
    warming.wait()
    old.wait_polls(TARGET_STATE)
    assert not drain.runs

    warming.release()
    old.wait_status(phase="released", notice="scale-in", outcome="clean")
    assert drain.wait().started > new.instance.action(LAUNCH).closed
    assert (old.instance.state, new.instance.state) == ("Terminated", "InService")


def test_a_warm_up_needs_only_launch_hooks_and_going_into_service_is_gated_again(agent, cloud):
    """The ECS agent does not register while the host is bound for the pool."""
    cloud.group.add_launch_hook()
    ecs = cloud.add_ecs()
    ecs.registered = False
    agent.hook_every_stage()
    cloud.group.launch(target="Warmed:Running")
    agent.start({"ecs.agent_endpoint": ecs.url}).wait_for(lambda: cloud.instance.state == "Warmed:Running")
    assert agent.stages_run() == ["launch"]

    cloud.group.launch()
    agent.wait_for(lambda: "ecs" in agent.waiting())
    ecs.registered = True
    agent.wait_for(lambda: cloud.instance.state == "InService")
    assert agent.stages_run() == ["launch", "launch"]


def test_a_return_to_a_running_pool_drains_and_coming_back_resumes(agent, cloud):
    cloud.group.add_hook()
    cloud.group.add_launch_hook()
    web = cloud.elb.add_target_group(delay=0, attached=False)
    resume, warming = agent.hook("resume"), agent.hook("launch", blocking=True)
    agent.start({"load_balancer.target_groups": [web.arn]})
    agent.wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    agent.wait_polls()
    cloud.group.scale_in(target="Warmed:Running")
    agent.wait_status(phase="released", notice="scale-in", detail="Warmed:Running")
    assert cloud.instance.state == "Warmed:Running" and not web.targets()

    cloud.group.launch()
    warming.wait()
    holds(lambda: not web.targets(), 1, "no traffic for a host that is still launching")
    warming.release()
    resume.wait()
    agent.wait_for(lambda: cloud.instance.state == "InService" and web.targets())
    agent.wait_phase("watching")


def test_leaving_the_warm_pool_for_good_releases_the_hook(agent, cloud):
    """The host has never been in service."""
    cloud.group.add_hook()
    cloud.group.place("Warmed:Running")
    agent.start().wait_polls()
    cloud.group.scale_in(target="Warmed:Terminated")
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("trouble", ["no role", "denied", "hooks denied", "not listed"])
def test_a_new_instance_that_aws_does_not_know_yet_is_still_let_through(agent, cloud, launching, trouble):
    """Roles, permissions and group membership all take a moment to be seen."""
    if trouble == "no role":
        cloud.imds.faults.set(ROLES, 404)
    elif trouble == "not listed":
        cloud.group.lists_instances = False
    else:
        what = "AutoScalingInstances" if trouble == "denied" else "LifecycleHooks"
        cloud.api.deny("autoscaling:Describe" + what)
    agent.start().wait_polls(count=5)
    cloud.imds.faults.heal()
    cloud.api.faults.heal()
    cloud.group.lists_instances = True
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_launch_after_a_root_volume_replacement_is_seen(agent, cloud):
    """The target state is InService all along."""
    cloud.group.add_launch_hook()
    cloud.group.replace_root_volume()
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    agent.wait_polls()
    cloud.group.launch()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_unit_that_cannot_be_checked_is_no_reason_to_abandon(agent, cloud, launching):
    """There is no system bus to ask."""
    agent.start({"launch.timeout": "1s", "launch.units": ["web.service"]})
    agent.wait_for(lambda: "unit web.service" in agent.waiting())
    holds(lambda: not launching.result, 4)
