"""Leaving target groups, and joining them again."""
import json

import pytest

from harness.imds import META, TARGET_STATE
from harness.waiting import holds

HEALTH, LEAVE, JOIN = (f"elasticloadbalancing:{name}"
                       for name in ("DescribeTargetHealth", "DeregisterTargets", "RegisterTargets"))
GROUPS = "autoscaling:DescribeAutoScalingGroups"
LONG = 3600


def test_every_port_is_left_and_resume_restores_exactly_those(agent, cloud):
    own, neighbour = cloud.instance.id, cloud.add_instance().id
    web, api = cloud.elb.add_target_group("web", (80, 8080)), cloud.elb.add_target_group("api", (9000,))
    elsewhere = cloud.elb.add_target_group("other", attached=False)
    empty = cloud.elb.add_target_group("new", ())
    web.register(neighbour)
    agent.start().cli("drain")
    assert (web.targets(), api.targets(), elsewhere.ports(own)) == ([(neighbour, 80)], [], [80])

    agent.reboot()
    agent.cli("resume")
    agent.wait_phase("watching")
    assert (web.ports(own), api.ports(own), empty.ports(own)) == ([80, 8080], [9000], [])


def test_a_target_that_someone_else_removed_is_not_put_back(agent, cloud):
    web = cloud.elb.add_target_group(ports=(80, 8080), delay=LONG)
    web.deregister(cloud.instance.id, 8080)
    agent.start().spawn("drain")
    agent.wait_for(lambda: cloud.calls(LEAVE, "ok"))
    agent.cli("resume")
    agent.wait_for(lambda: cloud.calls(JOIN, "ok"))
    agent.wait_phase("watching")
    assert web.ports(cloud.instance.id) == [80]


def test_an_ipv6_target_is_matched_however_its_address_is_written(agent, cloud):
    mac, own, other = "0e:49:61:0f:c3:11", "2001:db8::1", "2001:db8::2"
    cloud.imds.paths[META + "mac"] = mac
    cloud.imds.paths[f"{META}network/interfaces/macs/{mac}/ipv6s"] = "2001:db8:0:0:0:0:0:1\n2001:db8::3"
    web = cloud.elb.add_target_group(ports=())
    web.register(own)
    web.register(other)
    agent.start().cli("drain")
    assert web.targets() == [(other, 80)]
    agent.cli("resume")
    agent.wait_for(lambda: web.ports(own) == [80])


def test_a_quic_target_is_registered_again_with_its_server_id(agent, cloud):
    web = cloud.elb.add_target_group()
    web.extras = {"QuicServerId": "0x0123456789abcdef"}
    agent.start().cli("drain")
    agent.restart()
    agent.cli("resume")
    agent.wait_for(lambda: web.ports(cloud.instance.id) == [80])


def test_named_target_groups_replace_the_groups_own(agent, cloud):
    own, named = cloud.elb.add_target_group("own"), cloud.elb.add_target_group("named", attached=False)
    agent.start({"load_balancer.target_groups": [named.arn]}).cli("drain")
    assert own.targets() and not named.targets()


def test_drain_hooks_wait_until_the_load_balancer_has_let_go(agent, cloud):
    web = cloud.elb.add_target_group(delay=LONG)
    before, drain = agent.hook("pre-drain", blocking=True), agent.hook("drain")
    cloud.imds.spot()
    agent.start().wait_for(lambda: cloud.calls(LEAVE, "ok") and before.runs)
    before.release()
    agent.wait_for(lambda: "target web:80" in agent.waiting())
    holds(lambda: not drain.runs, 1.5)
    web.finish_draining()
    agent.wait_status(phase="drained", outcome="clean")
    assert drain.runs


def test_on_a_scale_in_the_groups_own_targets_are_only_waited_for(agent, cloud):
    """The group deregisters them, and opens the hook once they have drained."""
    cloud.group.add_hook()
    web = cloud.elb.add_target_group(delay=LONG)
    drain = agent.hook("drain")
    cloud.group.scale_in()
    agent.start().wait_for(lambda: "target web:80" in agent.waiting())
    assert not drain.runs
    web.finish_draining()
    agent.wait_status(phase="released", outcome="clean")
    assert not cloud.calls(LEAVE)


@pytest.mark.parametrize("action", [HEALTH, LEAVE])
def test_a_denial_is_named_and_holds_back_no_hook(agent, cloud, action):
    cloud.elb.add_target_group()
    cloud.api.deny(action)
    drain = agent.hook("drain")
    cloud.imds.spot(600)
    status = agent.start().wait_status(phase="drained", outcome="incomplete")
    assert drain.runs
    assert action in str(status["problems"])


@pytest.mark.parametrize("action", [HEALTH, LEAVE])
@pytest.mark.parametrize("fault", ["throttled", "malformed", "empty"])
def test_a_passing_fault_is_ridden_out(agent, cloud, action, fault):
    web = cloud.elb.add_target_group(delay=0)
    if fault == "throttled":
        cloud.api.throttle(action, times=2)
    else:
        cloud.api.faults.set(action, fault, times=2)
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert not web.targets()


def test_a_target_group_that_is_gone_does_not_keep_the_host_in_the_others(agent, cloud):
    web = cloud.elb.add_target_group(delay=0)
    gone = web.arn.replace("web", "gone")
    cloud.imds.spot(10)
    agent.start({"load_balancer.target_groups": [gone, web.arn]}).wait_phase("drained")
    assert not web.targets()


def test_targets_are_put_back_only_in_service(agent, cloud):
    web = cloud.elb.add_target_group(delay=0)
    agent.start().cli("drain")
    cloud.group.place("Standby")
    agent.wait_polls(TARGET_STATE)
    agent.spawn("resume")
    agent.wait_for(lambda: not agent.status()["notices"])
    holds(lambda: not cloud.calls(JOIN), 1.5)
    cloud.group.place("InService")
    agent.wait_for(web.targets)


def test_a_kill_while_leaving_does_not_lose_the_way_back(agent, cloud):
    """AWS carries out the call, but the agent dies before it hears so."""
    web = cloud.elb.add_target_group(delay=0)
    cloud.api.faults.set(LEAVE, "slow")
    agent.start().spawn("drain")
    agent.wait_for(lambda: cloud.calls(LEAVE))
    agent.kill()
    web.deregister(cloud.instance.id)
    cloud.api.faults.heal()
    agent.start().cli("resume")
    agent.wait_for(web.targets)


def test_load_balancers_can_be_turned_off(agent, cloud):
    cloud.elb.add_target_group()
    agent.start({"load_balancer.enabled": False}).cli("drain")
    assert not cloud.calls("elasticloadbalancing") and not cloud.calls("DescribeAutoScalingGroups")


def test_a_look_up_that_fails_all_through_the_drain_is_no_clean_drain(agent, cloud):
    """There was no target group at start-up, but there may be one now."""
    drain = agent.hook("drain")
    agent.start().wait_for(lambda: cloud.calls(GROUPS, "ok"))
    cloud.api.fail(GROUPS, "InternalFailure", status=500)
    deadline = cloud.imds.spot(12)
    agent.wait_status(phase="drained", outcome="incomplete")
    assert GROUPS in agent.problems()["load balancer"]["cause"] and drain.wait().started < deadline - 6


def test_a_target_group_that_was_attached_after_start_up_is_left_too(agent, cloud):
    agent.start().wait_for(lambda: cloud.calls(GROUPS, "ok"))
    web = cloud.elb.add_target_group(delay=0)
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert cloud.calls(LEAVE, "ok") and not web.targets()


def test_a_target_that_is_unhealthy_and_draining_is_still_registered(agent, cloud):
    web = cloud.elb.add_target_group(delay=0)
    web.registered_state = "unhealthy.draining"
    cloud.imds.spot(12)
    agent.start().wait_status(phase="drained", outcome="clean")
    assert not web.targets()


def test_one_error_does_not_start_drain_hooks_under_live_traffic(agent, cloud):
    cloud.elb.add_target_group(delay=LONG)
    drain = agent.hook("drain")
    agent.start().wait_for(lambda: cloud.calls(GROUPS, "ok"))
    cloud.api.fail(LEAVE, "InternalFailure", status=500, times=1)
    cloud.imds.spot()
    agent.wait_for(lambda: cloud.calls(LEAVE, "ok"))
    holds(lambda: not drain.runs, 1.5)


def test_a_deregistration_that_is_accepted_and_does_nothing_is_not_clean(agent, cloud):
    cloud.elb.add_target_group().ignored_deregistrations = 1000
    cloud.imds.spot(10)
    agent.start().wait_status(phase="drained", outcome="incomplete")
    assert agent.problems()["target web:80"]["cause"] == "still healthy"


def test_on_a_scale_in_a_target_that_the_group_leaves_registered_is_deregistered(agent, cloud):
    """The group knows only the port that it registered itself."""
    web = cloud.elb.add_target_group(delay=0)
    cloud.group.add_hook()
    cloud.group.scale_in()
    web.register(cloud.instance.id, 8080)
    agent.start().wait_status(phase="released", outcome="clean")
    assert not web.targets()


@pytest.mark.parametrize("notice", ["spot", "manual"])
def test_a_target_that_another_tool_puts_back_is_removed_again_or_named(agent, cloud, notice):
    web = cloud.elb.add_target_group(delay=0)
    agent.start()
    cloud.imds.spot() if notice == "spot" else agent.cli("drain")
    agent.wait_phase("drained")
    web.register(cloud.instance.id)
    agent.wait_for(lambda: "registered this instance again" in json.dumps(agent.status()))
    assert bool(web.targets()) == (notice == "manual")


def test_many_target_groups_share_one_pace_under_throttling(agent, cloud):
    groups = [cloud.elb.add_target_group(f"web-{number}", delay=0) for number in range(40)]
    cloud.api.limit("elasticloadbalancing", rate=10, burst=10)
    cloud.imds.spot(600)
    agent.start().wait_status(timeout=100, phase="drained", outcome="clean")
    assert not any(group.targets() for group in groups)
    assert len(cloud.calls("elasticloadbalancing", "Throttling")) < 30


def test_an_instance_that_is_never_listed_still_drains_cleanly(agent, cloud):
    cloud.group.lists_instances = False
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")


def test_a_retry_does_not_wait_for_the_look_up(agent, cloud):
    web = cloud.elb.add_target_group(delay=0)
    agent.start().wait_for(lambda: cloud.calls(GROUPS, "ok"))
    agent.wait_polls()
    cloud.api.faults.set(GROUPS, "slow")
    cloud.api.fail(LEAVE, "InternalFailure", status=500, times=1)
    cloud.imds.spot()
    agent.wait_for(lambda: cloud.calls(LEAVE))
    agent.wait_for(lambda: not web.targets(), timeout=3)


def test_an_agent_that_is_stopping_makes_no_change_that_it_cannot_record(agent, cloud):
    """A hook that ignores SIGTERM keeps it alive while the target group's reply comes."""
    web = cloud.elb.add_target_group(delay=0)
    hook = agent.hook("notice", "trap '' TERM; sleep 30")
    agent.start().wait_for(lambda: cloud.calls(GROUPS, "ok"))
    cloud.api.latency = 0.8
    cloud.imds.spot()
    agent.wait_for(lambda: hook.runs and any(b"TargetHealth" in each.body for each in cloud.api.requests))
    agent.stop()
    assert web.targets() or web.arn in agent.journal_file.read_text()
