"""Each fix is pasted into a shell, with the real AWS CLI against moto. The finding then goes."""
import json
import subprocess

import pytest

from harness.doctor import GROUP_IDS, examine
from harness.imds import META
from harness.moto import corrected_moto_server  # noqa: F401
from harness.tools import BINARY, require_tool

pytestmark = pytest.mark.xdist_group("moto")

NAME = "web 'n' $(api)"


@pytest.fixture
def moto(corrected_moto_server, agent, cloud):  # noqa: F811
    moto = corrected_moto_server
    moto.reset(cloud.region)
    cloud.imds.serve_credentials(moto.key)
    agent.env["AWS_ENDPOINT_URL"] = moto.url
    return moto


@pytest.fixture
def paste(agent, moto):
    """Runs a fix as an administrator whose usual region is another one."""
    programs = agent.root / "bin"
    programs.mkdir()
    (programs / "aws").symlink_to(require_tool("aws", "bin/aws"))
    (programs / "lastcall").symlink_to(BINARY)
    env = {**agent.env, "PATH": f"{programs}:{agent.env['PATH']}", "AWS_PAGER": ""}
    admin = "aws() { AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=a AWS_REGION=us-west-2 command aws \"$@\"; }\n"

    def run(fix):
        done = subprocess.run(["sh", "-ec", admin + fix], env=env, cwd=agent.root, capture_output=True,
                              text=True)
        assert done.returncode == 0, f"{fix}\n{done.stderr}"
    return run


def make_group(moto, cloud, overrides, zones=3, **distribution):
    """The agent's instance is its only member."""
    ec2, scaling = moto.client("ec2"), moto.client("autoscaling")
    ec2.create_launch_template(LaunchTemplateName="2024", LaunchTemplateData={"ImageId": "ami-1"})
    subnets = [subnet["SubnetId"] for subnet in ec2.describe_subnets()["Subnets"]][:zones]
    scaling.create_auto_scaling_group(
        AutoScalingGroupName=NAME, MinSize=1, MaxSize=1, VPCZoneIdentifier=",".join(subnets),
        MixedInstancesPolicy={
            "LaunchTemplate": {"LaunchTemplateSpecification": {"LaunchTemplateName": "2024", "Version": "1"},
                               "Overrides": overrides},
            "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": 10, "OnDemandBaseCapacity": 2,
                                      **distribution}})
    [member] = scaling.describe_auto_scaling_instances()["AutoScalingInstances"]
    cloud.instance.id = cloud.imds.paths[META + "instance-id"] = member["InstanceId"]
    cloud.imds.set_age(3600)


def mixed_policy(moto):
    [group] = moto.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"]
    return group["MixedInstancesPolicy"]


def described(moto, overrides):
    names = [override["InstanceType"] for override in overrides]
    return moto.client("ec2").describe_instance_types(InstanceTypes=names)["InstanceTypes"]


def test_each_fix_of_a_bad_group_removes_its_finding_and_keeps_the_rest(agent, cloud, moto, paste):
    make_group(moto, cloud, [{"InstanceType": "m5.large", "WeightedCapacity": "1"}], SpotMaxPrice="0.02",
               SpotAllocationStrategy="lowest-price", SpotInstancePools=2)
    checks = examine(agent)
    for id in GROUP_IDS:
        assert checks(id)["level"] == "warn"
        paste(checks(id)["fix"])
        checks = examine(agent)
        assert checks(id)["level"] == "ok", checks(id)
    assert not checks.group("warn")

    policy = mixed_policy(moto)
    distribution, overrides = policy["InstancesDistribution"], policy["LaunchTemplate"]["Overrides"]
    assert distribution["OnDemandPercentageAboveBaseCapacity"] == 10
    assert distribution["OnDemandBaseCapacity"] == 2
    assert len(overrides) == 10 and overrides[0]["InstanceType"] == "m5.large"
    assert {override["WeightedCapacity"] for override in overrides} == {"1"}
    for each in described(moto, overrides):
        assert each["ProcessorInfo"]["SupportedArchitectures"] == ["x86_64"] and "GpuInfo" not in each
        assert each["MemoryInfo"]["SizeInMiB"] >= 8192 and not each["BurstablePerformanceSupported"]
    hooks = moto.client("autoscaling").describe_lifecycle_hooks(AutoScalingGroupName=NAME)["LifecycleHooks"]
    assert {hook["DefaultResult"] for hook in hooks} == {"CONTINUE"}


@pytest.mark.parametrize("type, gpus, gibibytes", [("p4d.24xlarge", 8, 320), ("g4dn.xlarge", 1, 16)])
def test_the_fix_for_a_gpu_group_keeps_its_gpus(agent, cloud, moto, paste, type, gpus, gibibytes):
    make_group(moto, cloud, [{"InstanceType": type}], SpotAllocationStrategy="capacity-optimized-prioritized")
    paste(examine(agent)("instance-diversity")["fix"])
    assert examine(agent)("instance-diversity")["level"] == "ok"

    policy = mixed_policy(moto)
    overrides = policy["LaunchTemplate"]["Overrides"]
    assert policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"] == 10
    assert overrides[0] == {"InstanceType": type} and len(overrides) > 1
    for each in described(moto, overrides):
        [gpu] = each["GpuInfo"]["Gpus"]
        assert (gpu["Manufacturer"], gpu["Count"]) == ("NVIDIA", gpus), each["InstanceType"]
        assert each["GpuInfo"]["TotalGpuMemoryInMiB"] >= gibibytes * 1024


def test_a_fix_keeps_attribute_based_selection_as_it_is(agent, cloud, moto, paste):
    overrides = [{"InstanceRequirements": {
        "VCpuCount": {"Min": 8}, "MemoryMiB": {"Min": 32768}, "AcceleratorCount": {"Min": 1},
        "AcceleratorTypes": ["gpu"], "MemoryGiBPerVCpu": {"Min": 1.5}, "RequireHibernateSupport": False}}]
    make_group(moto, cloud, overrides, SpotAllocationStrategy="lowest-price")
    paste(examine(agent)("allocation-strategy")["fix"])
    assert examine(agent)("allocation-strategy")["level"] == "ok"
    assert mixed_policy(moto)["LaunchTemplate"]["Overrides"] == overrides


def test_the_fix_for_a_long_deregistration_delay(agent, cloud, moto, paste):
    make_group(moto, cloud, [{"InstanceType": "m5.large"}])
    vpc = moto.client("ec2").describe_vpcs()["Vpcs"][0]["VpcId"]
    [targets] = moto.client("elbv2").create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)[
        "TargetGroups"]
    agent.configure({"load_balancer.target_groups": [targets["TargetGroupArn"]]})
    check = examine(agent)("deregistration-delay")
    assert check["level"] == "warn" and "web (5m)" in check["message"]
    paste(check["fix"])
    assert examine(agent)("deregistration-delay")["level"] == "ok"


def test_the_fix_for_the_size_of_a_managed_node_group(agent, cloud, moto, paste):
    """moto keeps a node group apart from its Auto Scaling group, so the test copies the size as EKS would."""
    make_group(moto, cloud, [{"InstanceType": "m5.large"}])
    eks, scaling, role = moto.client("eks"), moto.client("autoscaling"), "arn:aws:iam::123456789012:role/eks"
    eks.create_cluster(name="shop", roleArn=role, resourcesVpcConfig={})
    eks.create_nodegroup(clusterName="shop", nodegroupName="workers", nodeRole=role, subnets=["subnet-1"])
    scaling.create_or_update_tags(Tags=[
        {"ResourceId": NAME, "Key": key, "Value": value, "PropagateAtLaunch": True}
        for key, value in (("eks:cluster-name", "shop"), ("eks:nodegroup-name", "workers"))])
    paste(examine(agent)("group-size")["fix"])
    size = eks.describe_nodegroup(clusterName="shop", nodegroupName="workers")["nodegroup"]["scalingConfig"]
    scaling.update_auto_scaling_group(AutoScalingGroupName=NAME, MinSize=size["minSize"],
                                      MaxSize=size["maxSize"])
    assert examine(agent)("group-size")["level"] == "ok"


def test_the_fix_for_a_role_with_no_permission_ends_every_denial_in_a_few_rounds(agent, cloud, moto, paste):
    """The policy goes to moto's IAM, and the stand-in enforces it: moto denies any ARN that names a group."""
    cloud.group.add_hook()
    cloud.elb.add_target_group()
    agent.configure({"kubernetes.enabled": False, "ecs.agent_endpoint": cloud.add_ecs().url})
    cloud.imds.rotate_credentials()
    agent.env.update(AWS_ENDPOINT_URL=cloud.api.url)
    iam = moto.client("iam")
    iam.delete_role_policy(RoleName="node-role", PolicyName="all")

    for _ in range(4):
        policies = [iam.get_role_policy(RoleName="node-role", PolicyName=name)["PolicyDocument"]
                    for name in iam.list_role_policies(RoleName="node-role")["PolicyNames"]]
        cloud.api.allowed = {action for policy in policies for each in policy["Statement"]
                             for action in each["Action"]}
        fixes = {check["fix"] for check in examine(agent) if "put-role-policy" in (check["fix"] or "")}
        if not fixes:
            break
        [fix] = fixes
        paste(f"export AWS_ENDPOINT_URL={cloud.api.url} AWS_ENDPOINT_URL_IAM={moto.url}\n{fix}")
    assert policies and not fixes
    assert "GroupName/*" not in json.dumps(policies) and "targetgroup/*" not in json.dumps(policies)
