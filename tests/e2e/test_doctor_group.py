"""What doctor says of Auto Scaling groups."""
import shlex

import pytest

from harness.doctor import GROUP_IDS, commands, examine, mixed, tags
from harness.ec2 import MATCHING, as_botocore_asks, instance_types
from harness.imds import LIFE_CYCLE

pytest_plugins = "harness.doctor"

MIXED = "MixedInstancesPolicy"
EKS_TAGS = tags({"eks:cluster-name": "shop", "eks:nodegroup-name": "workers"})
ECS_HOOK = "ecs-managed-draining-termination-hook"


def listed(count, **fields):
    return [{"InstanceType": name, **fields} for name in instance_types(count)]


def requiring(vcpus, **fields):
    return {"InstanceRequirements": {"VCpuCount": {"Min": vcpus}, "MemoryMiB": {"Min": 4096}, **fields}}


def last_comment(fix):
    return fix.splitlines()[-1].removeprefix("# ")


def test_a_sound_group_passes(agent, group):
    assert examine(agent).group("ok") == GROUP_IDS


@pytest.mark.parametrize("id, description, said, option", [
    ("capacity-rebalance", {"CapacityRebalance": False}, "off", "--capacity-rebalance"),
    ("capacity-rebalance", {"CapacityRebalance": None}, "off", "--capacity-rebalance"),
    ("capacity-rebalance", {"NewInstancesProtectedFromScaleIn": True}, "protection", "--no-new-instances-"),
    ("allocation-strategy", {MIXED: mixed(SpotAllocationStrategy="lowest-price", SpotInstancePools=2)},
     "lowest-price", '"price-capacity-optimized"}'),
    ("allocation-strategy", {MIXED: mixed(SpotAllocationStrategy=None)}, "default", "price-capacity-"),
    ("instance-diversity", {MIXED: mixed(listed(9))}, "9 instance types", "--mixed-instances-policy"),
    ("instance-diversity", {MIXED: mixed(listed(5) * 2)}, "5 instance types", "--mixed-instances-policy"),
    ("instance-diversity", {MIXED: None}, "1 instance type ", "mixed instances policy"),
    ("instance-diversity", {"AvailabilityZones": ["eu-west-1a"]}, "one zone", "add a subnet"),
    ("spot-max-price", {MIXED: mixed(SpotMaxPrice="0.05")}, "0.05", '"SpotMaxPrice":""'),
    ("group-size", {"MinSize": 4, "DesiredCapacity": 4}, "minimum 4", "--max-size 5"),
    ("group-size", {"DesiredCapacity": 8}, "outside", "--max-size 10"),
    ("group-size", {"DesiredCapacity": 0}, "outside", "--min-size 0"),
    ("maintenance-policy", {"InstanceMaintenancePolicy": None}, "successor", "MinHealthyPercentage=100"),
    ("maintenance-policy", {"InstanceMaintenancePolicy": {"MinHealthyPercentage": -1}}, "successor", "=110"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_fault_is_found_alone_and_has_a_fix(agent, group, id, description, said, option):
    group.description.update(description)
    checks = examine(agent)
    assert checks.group("warn") == [id]
    assert said in checks(id)["message"]
    command_line, terraform = checks(id)["fix"].split("# Terraform\n")
    assert option in command_line and terraform
    for words in map(shlex.split, commands(command_line)):
        assert words[words.index("--auto-scaling-group-name") + 1] == group.name


@pytest.mark.parametrize("distribution", [
    {"SpotMaxPrice": ""}, {"SpotAllocationStrategy": "capacity-optimized"},
    {"SpotAllocationStrategy": "capacity-optimized-prioritized"}], ids=str)
def test_other_sound_choices_pass(agent, group, distribution):
    group.description[MIXED] = mixed(**distribution)
    assert examine(agent).group("ok") == GROUP_IDS


@pytest.mark.parametrize("description, unit", [
    ({}, "instances"), ({"DesiredCapacityType": "vcpu"}, "vCPUs"),
    ({"DesiredCapacityType": "memory-mib"}, "MiB"),
    ({MIXED: mixed(listed(10, WeightedCapacity="4"))}, "units")], ids=["plain", "vcpu", "memory", "weights"])
def test_sizes_are_in_the_groups_own_unit(agent, group, description, unit):
    group.description.update(description, MinSize=16, DesiredCapacity=32, MaxSize=64)
    check = examine(agent)("group-size")
    assert check["level"] == "ok" and unit in check["message"]
    assert ("instances" in check["message"]) == (unit == "instances")


@pytest.mark.parametrize("matches, count, level", [
    ({2: []}, 0, "warn"), ({2: instance_types(9)}, 9, "warn"), ({2: instance_types(10)}, 10, "ok"),
    ({2: instance_types(6), 4: instance_types(6, first=3)}, 9, "warn"),
    ({2: instance_types(16)}, 16, "ok")], ids=["none", "nine", "ten", "overlapping", "four pages"])
def test_ec2_is_asked_which_types_match(agent, group, ec2, matches, count, level):
    ec2.matches = matches
    group.description[MIXED] = mixed([requiring(vcpus) for vcpus in matches])
    check = examine(agent)("instance-diversity")
    assert check["level"] == level and f"{count} instance types" in check["message"]


def test_requirements_are_sent_as_the_sdk_spells_them(agent, cloud, group, ec2):
    override = requiring(
        2, CpuManufacturers=["amd", "intel"], ExcludedInstanceTypes=["t2.*"], InstanceGenerations=["current"],
        MemoryGiBPerVCpu={"Min": 1.5}, LocalStorageTypes=["ssd"], AcceleratorCount={"Max": 0},
        AcceleratorTypes=["gpu"], AcceleratorNames=["t4"], AcceleratorManufacturers=["nvidia"],
        BareMetal="excluded", RequireHibernateSupport=False, SpotMaxPricePercentageOverLowestPrice=50)
    ec2.matches = {2: instance_types(1)}
    group.description[MIXED] = mixed([override])
    examine(agent)
    assert [call.params for call in cloud.calls(MATCHING)] == [
        as_botocore_asks(ArchitectureTypes=["x86_64"], VirtualizationTypes=["hvm"], **override)]


def test_a_missing_termination_hook_can_be_added_or_adopted(agent, group):
    del group.hooks[0]
    group.add_hook("CodeDeploy-managed-automatic-termination-deployment-hook-shop")
    group.add_hook("old-drainer")
    checks = examine(agent)
    assert checks.group("warn") == ["termination-hook"]
    message, fix = checks("termination-hook")["message"], checks("termination-hook")["fix"]
    assert "old-drainer" in message and "CodeDeploy" in message
    assert "put-lifecycle-hook" in fix and "CodeDeploy" not in fix
    agent.write_config(last_comment(fix), "config.d/adopt.toml")
    assert examine(agent).group("ok") == GROUP_IDS


def test_a_hook_of_awss_own_is_never_ours(agent, group):
    del group.hooks[0]
    group.add_hook("CodeDeploy-managed-automatic-termination-deployment-hook-shop")
    agent.configure({"autoscaling.lifecycle_hooks": ["*"]})
    check = examine(agent)("termination-hook")
    assert check["level"] == "warn" and "adopt" not in check["fix"]


def test_rebalancing_needs_our_launch_hook(agent, group):
    del group.hooks[1]
    group.add_launch_hook("warm-caches")
    checks = examine(agent)
    assert checks.group("warn") == ["launch-hook"]
    assert "EC2_INSTANCE_LAUNCHING" in checks("launch-hook")["fix"]
    group.description["CapacityRebalance"] = False
    assert examine(agent).group("warn") == ["capacity-rebalance"]


@pytest.mark.parametrize("policy", [
    None, mixed(listed(1), OnDemandPercentageAboveBaseCapacity=100, SpotAllocationStrategy="lowest-price"),
    mixed([requiring(2)], OnDemandPercentageAboveBaseCapacity=None, SpotMaxPrice="0.05")],
    ids=["no mixed policy", "all On-Demand", "On-Demand by default"])
def test_an_on_demand_group_gets_no_spot_warnings(agent, cloud, group, policy):
    cloud.imds.paths[LIFE_CYCLE] = "on-demand"
    group.hooks.clear()
    group.description = {MIXED: policy}
    assert examine(agent).group("warn") == ["termination-hook", "maintenance-policy"]


def test_spot_checks_are_skipped_if_it_is_unknown_whether_the_instance_is_spot(agent, cloud, group):
    cloud.imds.faults.set(LIFE_CYCLE, 500)
    group.description = {MIXED: None}
    assert "capacity-rebalance" in examine(agent).group("skip")


def test_a_managed_node_group_is_advised_only_through_eks(agent, group):
    group.hooks.clear()
    group.add_hook("Terminate-LC-Hook")
    group.add_launch_hook("Launch-LC-Hook")
    group.description = {"Tags": EKS_TAGS, "CapacityRebalance": True, "MaxSize": 1,
                         MIXED: mixed(listed(2), SpotAllocationStrategy="lowest-price")}
    checks = examine(agent)
    assert checks.group("warn") == ["instance-diversity", "group-size"]
    for id in checks.group("warn"):
        assert "aws eks" in checks(id)["fix"] and "--cluster-name shop" in checks(id)["fix"]
        assert "aws autoscaling" not in checks(id)["fix"]


def test_a_capacity_providers_protection_is_met_by_draining_on_rebalance(agent, group):
    del group.hooks[0]
    group.add_hook(ECS_HOOK)
    group.description.update(NewInstancesProtectedFromScaleIn=True, Tags=tags({"AmazonECSManaged": ""}))
    checks = examine(agent)
    assert checks.group("warn") == ["capacity-rebalance"]
    agent.write_config(last_comment(checks("capacity-rebalance")["fix"]), "config.d/fix.toml")
    assert examine(agent).group("ok") == GROUP_IDS


@pytest.mark.parametrize("action, skipped", [
    ("autoscaling:DescribeAutoScalingInstances", GROUP_IDS),
    ("autoscaling:DescribeAutoScalingGroups", GROUP_IDS),
    ("autoscaling:DescribeLifecycleHooks", ["termination-hook", "launch-hook"]),
    ("ec2:" + MATCHING, ["instance-diversity"])], ids=lambda value: value if isinstance(value, str) else "")
def test_a_check_that_lacks_a_permission_is_skipped_and_names_it(agent, cloud, group, ec2, action, skipped):
    ec2.matches = {2: instance_types(10)}
    group.description[MIXED] = mixed([requiring(2)])
    cloud.api.deny(action)
    checks = examine(agent)
    assert checks.group("skip") == skipped and not checks.group("warn") and not checks.ids("fail")
    assert all(action in checks(id)["message"] and "lastcall policy" in checks(id)["fix"] for id in skipped)


@pytest.fixture
def laptop(agent, cloud):
    """The agent with a user's key, and no metadata service."""
    key = cloud.api.keys.issue()
    agent.env.update(AWS_ACCESS_KEY_ID=key.id, AWS_SECRET_ACCESS_KEY=key.secret, AWS_REGION=cloud.region)
    cloud.imds.refuse()
    return agent


def test_a_named_group_is_checked_from_off_ec2(laptop, group):
    group.description["CapacityRebalance"] = False
    checks = examine(laptop, "--group", group.name)
    assert checks.group("warn") == ["capacity-rebalance"] and len(checks) == len(GROUP_IDS)


def test_a_named_group_that_may_be_spot_is_not_passed_as_on_demand(laptop, group):
    """With no mixed policy, it is the launch template that asks for Spot, and doctor cannot read that."""
    group.description.update({MIXED: None, "CapacityRebalance": False})
    assert examine(laptop, "--group", group.name)("capacity-rebalance")["level"] != "ok"


def test_a_group_that_does_not_exist_fails(laptop):
    check = examine(laptop, "--group", "no-such-group")("group")
    assert check["level"] == "fail" and "no-such-group" in check["message"]
