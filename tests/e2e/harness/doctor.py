"""Runs doctor, and describes groups for it. Test files ask with `pytest_plugins = "harness.doctor"`."""
import json
import re

import pytest

from .ec2 import instance_types

GROUP_IDS = ["capacity-rebalance", "allocation-strategy", "instance-diversity", "spot-max-price",
             "group-size", "termination-hook", "launch-hook", "maintenance-policy"]
_TESTED_COMMANDS = ("aws autoscaling update-auto-scaling-group ", "aws autoscaling put-lifecycle-hook ",
                    "aws eks update-nodegroup-config ", "aws elbv2 modify-target-group-attributes ",
                    "aws iam put-role-policy ", "lastcall policy", "lastcall reload", "chmod ", "chown ",
                    "sed -i ", "mv -T ", "mkdir -p ", "printf ", "systemctl daemon-reload",
                    "systemctl enable --now lastcall", "systemctl start lastcall-restart")


class Checks(list):
    def __call__(self, id):
        """The one check with that id."""
        [check] = [check for check in self if check["id"] == id]
        return check

    def ids(self, *levels):
        return [check["id"] for check in self if check["level"] in levels]

    def group(self, level):
        """The ids of the group's checks at a level."""
        assert [check["id"] for check in self if check["id"] in GROUP_IDS] == GROUP_IDS
        return [id for id in self.ids(level) if id in GROUP_IDS]


def commands(fix):
    return [line for line in (fix or "").splitlines() if not line.startswith("#")]


def assert_safe_to_paste(checks):
    """Each line is a comment, or one of the commands that the tests paste, with nothing left to fill in."""
    for line in (line for check in checks for line in commands(check["fix"])):
        assert line.startswith(_TESTED_COMMANDS)
        assert not re.search(r"\b(ROLE|INSTANCE|SUBNET\w*|TYPE)\b", line)


def examine(agent, *options):
    """Also asserts what holds for every report."""
    result = agent.cli("doctor", "--json", *options, expect=None)
    report = json.loads(result.stdout)
    checks = Checks(report["checks"])
    assert report["version"] == 1
    assert result.returncode == bool(checks.ids("fail"))
    for check in checks:
        assert set(check) == {"id", "level", "message", "fix"} and check["message"]
        assert check["level"] in (("ok", "warn", "fail", "skip") if check["fix"] else ("ok", "skip")), check
    assert_safe_to_paste(checks)
    return checks


def mixed(overrides=None, **distribution):
    """A mixed instances policy, sound but for the arguments. None leaves a field out."""
    return {"LaunchTemplate": {"Overrides": overrides or [{"InstanceType": t} for t in instance_types(10)]},
            "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": 0,
                                      "SpotAllocationStrategy": "price-capacity-optimized", **distribution}}


def tags(pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


@pytest.fixture
def ec2(cloud):
    return cloud.ec2


@pytest.fixture
def group(cloud, ec2):
    """The cloud's group, as a Spot group with no fault."""
    cloud.group.description = {
        "CapacityRebalance": True, "MixedInstancesPolicy": mixed(), "NewInstancesProtectedFromScaleIn": False,
        "AvailabilityZones": [cloud.region + letter for letter in "abc"],
        "InstanceMaintenancePolicy": {"MinHealthyPercentage": 100, "MaxHealthyPercentage": 110}}
    cloud.group.add_hook()
    cloud.group.add_launch_hook()
    return cloud.group
