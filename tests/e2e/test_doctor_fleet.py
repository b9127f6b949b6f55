"""What doctor says of EC2 Fleets and Spot Fleets, each in its own spelling."""
import pytest

from harness.doctor import GROUP_IDS, commands, examine
from harness.ec2 import MATCHING, as_botocore_asks, instance_types
from harness.imds import LIFE_CYCLE, META

pytest_plugins = "harness.doctor"

FLEET_IDS, GROUP_ONLY_IDS = GROUP_IDS[:4], GROUP_IDS[4:]


def pools(types=10, zones="ab", **fields):
    return [{"instanceType": name, "availabilityZone": "eu-west-1" + zone, **fields}
            for name in instance_types(types) for zone in zones]


def rebalancing(replacement):
    return replacement and {"capacityRebalance": {"replacementStrategy": replacement}}


def ec2_fleet(ec2, replacement="launch-before-terminate", cheapest=False, price=None, overrides=None,
              type="maintain", market="spot"):
    ec2.join_fleet({
        "type": type, "launchTemplateConfigs": [{"overrides": overrides or pools(maxPrice=price)}],
        "targetCapacitySpecification": {"totalTargetCapacity": 4, "defaultTargetCapacityType": market},
        "spotOptions": {"allocationStrategy": "lowest-price" if cheapest else "price-capacity-optimized",
                        "maintenanceStrategies": rebalancing(replacement)}})


def spot_fleet(ec2, replacement="launch-before-terminate", cheapest=False, price=None, overrides=None,
               type="maintain"):
    ec2.join_spot_fleet({
        "type": type, "launchTemplateConfigs": [{"overrides": overrides or pools()}], "spotPrice": price,
        "allocationStrategy": "lowestPrice" if cheapest else "priceCapacityOptimized",
        "spotMaintenanceStrategies": rebalancing(replacement)})


either_kind = pytest.mark.parametrize("join", [ec2_fleet, spot_fleet])


@either_kind
def test_a_sound_fleet_is_found_by_its_tag_and_passes(agent, ec2, join):
    join(ec2)
    checks = examine(agent)
    assert (checks.group("ok"), checks.group("skip")) == (FLEET_IDS, GROUP_ONLY_IDS)


@either_kind
@pytest.mark.parametrize("id, options, said", [
    ("capacity-rebalance", {"replacement": None}, "no replacement strategy"),
    ("capacity-rebalance", {"replacement": "launch"}, "nothing ends the old instance"),
    ("allocation-strategy", {"cheapest": True}, "lowest-price"),
    ("instance-diversity", {"overrides": pools(types=9)}, "9 instance types"),
    ("instance-diversity", {"overrides": pools(zones="a")}, "one zone"),
    ("spot-max-price", {"price": "0.05"}, "0.05")], ids=lambda value: value if isinstance(value, str) else "")
def test_each_fault_is_found_alone(agent, ec2, join, id, options, said):
    join(ec2, **options)
    checks = examine(agent)
    assert checks.group("warn") == [id]
    assert said in checks(id)["message"] and "# Terraform" in checks(id)["fix"]
    assert not commands(checks(id)["fix"])  # Only its owner can make a fleet anew.


@pytest.mark.parametrize("join, spelling", [(ec2_fleet, "price-capacity-optimized"),
                                            (spot_fleet, "priceCapacityOptimized")])
def test_the_strategy_to_take_is_in_the_fleets_spelling(agent, ec2, join, spelling):
    join(ec2, cheapest=True)
    fix = examine(agent)("allocation-strategy")["fix"]
    assert fix.count(spelling) == 2 and "InstancePoolsToUseCount" in fix


@either_kind
def test_a_fleet_that_is_not_maintained_is_not_told_to_rebalance(agent, ec2, join):
    join(ec2, type="request", replacement=None)
    assert examine(agent).group("ok") == FLEET_IDS


def test_an_on_demand_fleet_gets_no_spot_warnings(agent, ec2):
    ec2_fleet(ec2, market="on-demand", replacement=None, cheapest=True, overrides=pools(1, "a"))
    assert examine(agent).group("ok") == FLEET_IDS


def test_a_fleet_of_capacity_blocks_gets_no_spot_warnings(agent, cloud, ec2):
    cloud.imds.paths[LIFE_CYCLE] = "capacity-block"
    ec2_fleet(ec2, market="capacity-block", replacement=None, cheapest=True, overrides=pools(1, "a"))
    assert examine(agent).group("ok") == FLEET_IDS


def test_a_spot_fleet_of_launch_specifications(agent, ec2):
    ec2.join_spot_fleet({"launchSpecifications": [
        {"instanceType": name, "subnetId": "subnet-1, subnet-2"} for name in instance_types(10)]})
    checks = examine(agent)
    assert checks.group("warn") == ["capacity-rebalance", "allocation-strategy"]
    assert "10 instance types in 2 zones" in checks("instance-diversity")["message"]


@either_kind
def test_a_fleets_requirements_are_sent_as_the_sdk_spells_them(agent, cloud, ec2, join):
    ec2.matches = {2: instance_types(3)}
    join(ec2, overrides=[{"instanceRequirements": {
        "vCpuCount": {"min": 2}, "memoryMiB": {"min": 4096}, "cpuManufacturerSet": ["amd"],
        "allowedInstanceTypeSet": ["m*", "c*"]}}])
    assert "3 instance types" in examine(agent)("instance-diversity")["message"]
    assert [call.params for call in cloud.calls(MATCHING)] == [as_botocore_asks(
        ArchitectureTypes=["x86_64"], VirtualizationTypes=["hvm"], InstanceRequirements={
            "VCpuCount": {"Min": 2}, "MemoryMiB": {"Min": 4096}, "CpuManufacturers": ["amd"],
            "AllowedInstanceTypes": ["m*", "c*"]})]


@either_kind
def test_tags_in_the_metadata_need_no_permission(agent, cloud, ec2, join):
    join(ec2)
    cloud.imds.paths.update({f"{META}tags/instance/{key}": value for key, value in ec2.tags.items()})
    cloud.api.deny("ec2:DescribeTags")
    assert examine(agent).group("ok") == FLEET_IDS


def test_a_groups_instance_with_a_fleet_tag_is_judged_by_its_group(agent, cloud, ec2, group):
    ec2_fleet(ec2, cheapest=True)
    group.place("InService")
    assert examine(agent).group("ok") == GROUP_IDS and not cloud.calls("DescribeFleets")


def test_a_lone_instance_has_no_group_to_judge(agent, cloud, ec2):
    cloud.group.remove()
    checks = examine(agent)
    assert checks.group("skip") == GROUP_IDS and "no group or fleet" in checks("group-size")["message"]


@pytest.mark.parametrize("join, action", [(ec2_fleet, "ec2:DescribeTags"), (ec2_fleet, "ec2:DescribeFleets"),
                                          (spot_fleet, "ec2:DescribeSpotFleetRequests")])
def test_a_missing_permission_is_a_skip_that_names_it(agent, cloud, ec2, join, action):
    join(ec2)
    cloud.api.deny(action)
    checks = examine(agent)
    assert checks.group("skip") == GROUP_IDS
    assert all(action in checks(id)["message"] and "lastcall policy" in checks(id)["fix"] for id in FLEET_IDS)
