"""`lastcall policy` is enough, and no more. The `cloud` fixture judges every other test's calls by it too."""
import json

import pytest

from harness.doctor import examine, mixed
from harness.iam import actions, refused, widest_policy
from harness.imds import META

pytest_plugins = "harness.doctor"


def resources(policy):
    return {statement["Sid"]: statement["Resource"] for statement in policy["Statement"]}


def test_the_agent_uses_each_action_of_its_scoped_policy_and_no_other(agent, cloud):
    cloud.group.add_hook(timeout=6)
    targets, ecs = cloud.elb.add_target_group(), cloud.add_ecs()
    agent.configure({"ecs.agent_endpoint": ecs.url, "ecs.stop_timeout": "1s", "scale_in.timeout": "10s"})
    policy = agent.json("policy", "--no-doctor")
    cloud.api.calls.clear()
    cloud.api.allowed = actions(policy)

    agent.start().cli("drain", "--dry-run")
    agent.cli("drain")
    agent.cli("resume")
    agent.wait_for(lambda: ecs.status == "ACTIVE" and targets.ports(cloud.instance.id))
    ecs.add_task("no-room", leaves=False, service="web")
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert not refused(policy, cloud)
    assert {call.action for call in cloud.calls(result="ok")} == actions(policy)
    assert actions(policy) == {action for action in actions(widest_policy())
                               if not action.startswith(("ec2:", "events:"))}


def test_doctor_uses_each_action_of_its_statement(agent, cloud, group, ec2):
    agent.configure({"load_balancer.enabled": False})
    policy = agent.json("policy")
    cloud.api.calls.clear()
    ec2.matches = {2: []}
    group.description["MixedInstancesPolicy"] = mixed(
        [{"InstanceRequirements": {"VCpuCount": {"Min": 2}, "MemoryMiB": {"Min": 4096}}}])
    examine(agent)
    for join in (ec2.join_fleet, ec2.join_spot_fleet):
        join({"type": "maintain"})
        examine(agent)
    assert not refused(policy, cloud)
    assert {call.action for call in cloud.calls()} == actions(policy)


def test_writes_are_scoped_to_what_this_host_belongs_to(agent, cloud):
    targets = cloud.elb.add_target_group()
    cloud.elb.add_target_group("another", attached=False)
    agent.configure({"ecs.agent_endpoint": cloud.add_ecs().url})
    result = agent.cli("policy")
    assert not result.stderr
    assert resources(json.loads(result.stdout)) == {
        "FindOwnGroup": ["*"], "FindTargets": ["*"], "Doctor": ["*"], "LeaveTargetGroups": [targets.arn],
        "HoldOwnLifecycleHooks": [
            cloud.arn("autoscaling", f"autoScalingGroup:*:autoScalingGroupName/{cloud.group.name}")],
        "DrainContainerInstance": [cloud.arn("ecs", "container-instance/shop/*")],
        "StopTasks": [cloud.arn("ecs", "task/shop/*")],
        "DescribeTasks": [cloud.arn("ecs", "service/shop/*"), cloud.arn("ecs", "task/shop/*")]}


def test_a_policy_for_another_group_does_not_cover_this_one(agent, cloud):
    cloud.group.add_hook()
    policy = agent.json("policy", "--group", "another")
    cloud.group.scale_in()
    agent.start().wait_phase("released")
    assert "autoscaling:CompleteLifecycleAction" in dict(refused(policy, cloud))


@pytest.mark.parametrize("settings, sids", [
    ({}, {"FindOwnGroup", "HoldOwnLifecycleHooks", "FindTargets", "LeaveTargetGroups"}),
    ({"load_balancer.enabled": False}, {"FindOwnGroup", "HoldOwnLifecycleHooks"}),
    ({"load_balancer.enabled": False, "autoscaling.lifecycle_hooks": []}, {"FindOwnGroup"})])
def test_what_is_turned_off_needs_no_permission(agent, cloud, settings, sids):
    cloud.elb.add_target_group()
    agent.configure(settings)
    assert set(resources(agent.json("policy", "--no-doctor"))) == sids


def test_no_write_is_allowed_on_every_target_group_unless_that_is_asked_for(agent, cloud):
    result = agent.cli("policy")
    assert "LeaveTargetGroups" not in resources(json.loads(result.stdout))
    assert "DeregisterTargets" not in result.stdout
    cloud.api.deny("autoscaling:DescribeAutoScalingGroups")
    assert "LeaveTargetGroups is left out" in agent.cli("policy").stderr
    assert resources(agent.json("policy", "--wildcards"))["LeaveTargetGroups"][0].endswith(":targetgroup/*")


def test_named_target_groups_replace_the_groups(agent, cloud):
    cloud.elb.add_target_group()
    named = [cloud.elb.add_target_group("named", attached=False).arn]
    agent.configure({"load_balancer.target_groups": named})
    assert resources(agent.json("policy"))["LeaveTargetGroups"] == named


def test_a_role_with_no_permission_yet_learns_its_group_from_a_tag(agent, cloud):
    cloud.api.allowed = set()
    result = agent.cli("policy")
    assert "--group" in result.stderr and "HoldOwnLifecycleHooks" not in resources(json.loads(result.stdout))
    assert resources(agent.json("policy", "--wildcards"))["HoldOwnLifecycleHooks"][0].endswith("GroupName/*")
    cloud.imds.paths[META + "tags/instance/aws:autoscaling:groupName"] = "web"
    assert resources(agent.json("policy"))["HoldOwnLifecycleHooks"][0].endswith("GroupName/web")


@pytest.mark.parametrize("region, prefix", [
    ("", "arn:aws:autoscaling:*"), ("cn-north-1", "arn:aws-cn:autoscaling:cn-north-1"),
    ("us-gov-west-1", "arn:aws-us-gov:autoscaling:us-gov-west-1")])
def test_off_ec2_what_is_unknown_is_a_wildcard(agent, cloud, region, prefix):
    cloud.imds.refuse()
    agent.env["AWS_REGION"] = region
    assert resources(agent.json("policy", "--group", "web"))["HoldOwnLifecycleHooks"] == [
        prefix + ":*:autoScalingGroup:*:autoScalingGroupName/web"]


def test_a_bad_configuration_gives_no_policy(agent):
    agent.configure({"ecs.enabeld": True})
    assert not agent.cli("policy", expect=2).stdout
