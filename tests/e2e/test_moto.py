"""The AWS clients against moto, with its signature checks on. Metadata still comes from the stand-in."""
import json
import re

import pytest

from harness.imds import IDENTITY, META, TARGET_STATE
from harness.moto import moto_server  # noqa: F401

pytestmark = pytest.mark.xdist_group("moto")


@pytest.fixture
def moto(moto_server, agent, cloud):  # noqa: F811
    """The agent's instance is the only member of moto's group "web"."""
    moto = moto_server
    moto.reset(cloud.region)
    scaling = moto.client("autoscaling")
    scaling.create_launch_configuration(LaunchConfigurationName="web", ImageId="ami-1",
                                        InstanceType="m5.large")
    scaling.create_auto_scaling_group(AutoScalingGroupName="web", LaunchConfigurationName="web", MinSize=1,
                                      MaxSize=1, AvailabilityZones=[cloud.instance.zone])
    [member] = scaling.describe_auto_scaling_instances()["AutoScalingInstances"]
    cloud.instance.id = cloud.imds.paths[META + "instance-id"] = member["InstanceId"]
    cloud.imds.set_age(3600)
    cloud.imds.serve_credentials(moto.key)
    agent.env["AWS_ENDPOINT_URL"] = moto.url
    moto.check_signatures()
    return moto


def test_the_group_and_our_hook_are_found(agent, cloud, moto):
    for name, timeout in (("lastcall-terminate", 30), ("Terminate-LC-Hook", 60)):
        moto.client("autoscaling").put_lifecycle_hook(
            AutoScalingGroupName="web", LifecycleHookName=name, HeartbeatTimeout=timeout,
            LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING")
    agent.hook("drain", blocking=True)
    cloud.imds.paths[TARGET_STATE] = "Terminated"
    agent.start().wait_for(lambda: agent.status()["deadline"], "the deadline that our hook gives")
    status = agent.json("status")
    assert status["instance"]["group"] == "web"
    assert [hook["name"] for hook in status["protection"]["lifecycle_hooks"]] == ["lastcall-terminate"]


def test_moto_does_refuse_a_wrong_signature(agent, cloud, moto):
    agent.env.update(AWS_ACCESS_KEY_ID=moto.key.id, AWS_SECRET_ACCESS_KEY="wrong",
                     AWS_SESSION_TOKEN=moto.key.token)
    agent.start().wait_for(lambda: re.search("HTTP 403|SignatureDoesNotMatch", agent.log()))
    assert agent.json("status")["instance"]["group"] is None


def test_a_target_group_is_left_and_joined_again(agent, cloud, moto):
    elb, own = moto.client("elbv2"), cloud.instance.id
    vpc = moto.client("ec2").describe_vpcs()["Vpcs"][0]["VpcId"]
    arn = elb.create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)["TargetGroups"][0][
        "TargetGroupArn"]
    moto.client("autoscaling").attach_load_balancer_target_groups(
        AutoScalingGroupName="web", TargetGroupARNs=[arn])
    elb.register_targets(TargetGroupArn=arn, Targets=[{"Id": own, "Port": 8080}])

    def targets():
        return [each["Target"] for each in elb.describe_target_health(TargetGroupArn=arn)[
            "TargetHealthDescriptions"] if each["TargetHealth"]["State"] != "unused"]

    agent.start().cli("drain")
    assert targets() == []
    agent.cli("resume")
    agent.wait_phase("watching")
    assert targets() == [{"Id": own, "Port": 8080}]


def test_a_container_instance_is_drained_and_activated_again(agent, cloud, moto):
    api, local = moto.client("ecs"), cloud.add_ecs()
    api.create_cluster(clusterName="shop")
    local.arn = api.register_container_instance(cluster="shop", instanceIdentityDocument=cloud.imds.paths[
        IDENTITY])["containerInstance"]["containerInstanceArn"]
    api.register_task_definition(family="a", containerDefinitions=[{"name": "a", "image": "a", "memory": 8}])
    task = local.add_task("standalone", leaves=False)
    task.arn = api.start_task(cluster="shop", taskDefinition="a", containerInstances=[local.arn])[
        "tasks"][0]["taskArn"]

    def state():
        return api.describe_container_instances(cluster="shop", containerInstances=[local.arn])[
            "containerInstances"][0]["status"]

    command = agent.start({"ecs.agent_endpoint": local.url}).spawn("drain", "--within", "10s", "--json")
    agent.wait_for(lambda: api.describe_tasks(cluster="shop", tasks=[task.arn])["tasks"][0][
        "desiredStatus"] == "STOPPED")
    task.finish()
    assert json.loads(agent.finish(command, expect=None).stdout)["outcome"] == "forced"
    assert state() == "DRAINING"
    agent.cli("resume")
    agent.wait_for(lambda: state() == "ACTIVE")
