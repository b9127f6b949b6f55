"""The Terraform modules, applied to moto and then judged by the agent's own doctor and policy."""
import base64
import email
import json
import re
import subprocess
import types

import pytest
import yaml

from harness.doctor import GROUP_IDS
from harness.moto import KEYS, REGION, corrected_moto
from harness.terraform import Tofu

pytestmark = [pytest.mark.full, pytest.mark.xdist_group("terraform")]

PACKAGE = {"location": "https://packages.example.com/lastcall-0.1.0-1.x86_64.rpm", "sha256": "ab" * 32}
REQUIREMENTS = {"vcpu_count": {"min": 2}, "memory_mib": {"min": 4096}}

ROOT = """
variable "image_id" {}
variable "subnet_ids" {}
variable "package" {}

module "hosts" {
  source     = "../examples/hosts"
  image_id   = var.image_id
  subnet_ids = var.subnet_ids
  package    = var.package
}
module "ecs" {
  source     = "../examples/ecs"
  image_id   = var.image_id
  subnet_ids = var.subnet_ids
  package    = var.package
}
module "existing" {
  source     = "../examples/existing-group"
  group_name = "old group/1"
  role_name  = "old"
  package    = { location = "s3://packages/lastcall.deb", sha256 = var.package.sha256 }
}

module "two_kinds" {
  source         = "../group"
  name           = "two-kinds"
  min_size       = 0
  max_size       = 1
  image_id       = var.image_id
  subnet_ids     = var.subnet_ids
  instance_types = ["m5.large"]
  check_launch   = false
  lastcall = {
    event_bus = "arn:aws:events:us-east-2:210987654321:event-bus/central"
    packages = { for arch in ["x86_64", "aarch64"] :
    arch => { location = "s3://packages/${arch}.rpm", sha256 = var.package.sha256 } }
  }
}

resource "aws_lb_target_group" "web" {
  name     = "web"
  port     = 80
  protocol = "HTTP"
  vpc_id   = data.aws_subnet.first.vpc_id
}
data "aws_subnet" "first" { id = var.subnet_ids[0] }

module "web" {
  source            = "../group"
  name              = "web"
  min_size          = 1
  max_size          = 2
  image_id          = var.image_id
  subnet_ids        = var.subnet_ids
  instance_types    = ["m5.large"]
  target_group_arns = [aws_lb_target_group.web.arn]
  root_volume       = { size = 20 }
  lastcall          = { doctor = false, event_bus = "default" }
}
"""


class Account:
    """What is in moto."""

    def __init__(self, moto):
        self.url, self.client = moto.url, moto.client
        self.autoscaling, self.ec2, self.iam = map(moto.client, ("autoscaling", "ec2", "iam"))
        self.images = self.ec2.describe_images()["Images"]
        self.inputs = {"image_id": next(each["ImageId"] for each in self.images
                                        if each["RootDeviceName"] == "/dev/sda1"),
                       "subnet_ids": [each["SubnetId"] for each in self.ec2.describe_subnets()["Subnets"]]}

    def make_bad_group(self, name, **more):
        self.ec2.create_launch_template(LaunchTemplateName=re.sub(r"\W", "-", name),
                                        LaunchTemplateData={"ImageId": self.inputs["image_id"]})
        template = {"LaunchTemplateName": re.sub(r"\W", "-", name), "Version": "1"}
        self.autoscaling.create_auto_scaling_group(
            AutoScalingGroupName=name, MinSize=1, MaxSize=1, VPCZoneIdentifier=self.inputs["subnet_ids"][0],
            MixedInstancesPolicy={
                "LaunchTemplate": {"LaunchTemplateSpecification": template,
                                   "Overrides": [{"InstanceType": "m5.large"}]},
                "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": 0, "SpotMaxPrice": "0.02",
                                          "SpotAllocationStrategy": "lowest-price"}}, **more)

    def groups(self):
        return {group["AutoScalingGroupName"]: group
                for group in self.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]}

    def hooks(self, name):
        hooks = self.autoscaling.describe_lifecycle_hooks(AutoScalingGroupName=name)["LifecycleHooks"]
        return {hook["LifecycleHookName"]: (hook["LifecycleTransition"].rpartition("_")[2],
                                            hook["HeartbeatTimeout"], hook["DefaultResult"])
                for hook in hooks}

    def template(self, name):
        spec = self.groups()[name]["MixedInstancesPolicy"]["LaunchTemplate"]["LaunchTemplateSpecification"]
        return self.ec2.describe_launch_template_versions(
            LaunchTemplateId=spec["LaunchTemplateId"], Versions=[spec["Version"]]
        )["LaunchTemplateVersions"][0]["LaunchTemplateData"]

    def user_data(self, name):
        message = email.message_from_bytes(base64.b64decode(self.template(name)["UserData"]))
        return [(part.get_content_type(), part.get_payload()) for part in message.get_payload()]

    def policy(self, name):
        """The statements of the module's policy for that group, by Sid."""
        policy = "lastcall-" + re.sub(r"[ /]", "_", name)
        role, = [role["RoleName"] for role in self.iam.list_roles()["Roles"]
                 if policy in self.iam.list_role_policies(RoleName=role["RoleName"])["PolicyNames"]]
        return by_sid(self.iam.get_role_policy(RoleName=role, PolicyName=policy)["PolicyDocument"])


def by_sid(policy):
    assert policy["Version"] == "2012-10-17"
    return {statement["Sid"]: statement for statement in policy["Statement"]}


@pytest.fixture(scope="module")
def account(tmp_path_factory):
    with corrected_moto(tmp_path_factory.mktemp("moto")) as moto:
        yield Account(moto)


@pytest.fixture(scope="module")
def applied(account, tmp_path_factory):
    """The examples, and a group behind a load balancer. Destroying them must leave the older group whole."""
    vpc = account.ec2.describe_vpcs()["Vpcs"][0]["VpcId"]
    [targets] = account.client("elbv2").create_target_group(Name="old", Protocol="HTTP", Port=80,
                                                            VpcId=vpc)["TargetGroups"]
    account.make_bad_group("old group/1", TargetGroupARNs=[targets["TargetGroupArn"]])
    account.iam.create_role(RoleName="old", AssumeRolePolicyDocument="{}")
    tofu = Tofu(tmp_path_factory.mktemp("tofu"), "test", account.url)
    (tofu.root / "main.tf").write_text(ROOT)
    tofu.set(**account.inputs, package=PACKAGE)
    tofu.init().apply()
    yield tofu
    tofu.run("destroy", "-auto-approve")
    assert not {"workers-spot", "workers-on-demand", "jobs-spot", "web"} & set(account.groups())
    assert account.hooks("old group/1") == {}
    assert account.iam.list_role_policies(RoleName="old")["PolicyNames"] == []


@pytest.fixture(scope="module")
def group_module(account, tmp_path_factory):
    tofu = Tofu(tmp_path_factory.mktemp("tofu"), "group", account.url).init()
    usual = {"name": "changing", "min_size": 1, "max_size": 10, "lastcall": {}, **account.inputs}
    return types.SimpleNamespace(tofu=tofu, set=lambda **variables: tofu.set(**{**usual, **variables}))


def group_levels(agent, account, name):
    agent.env.update(KEYS, AWS_ENDPOINT_URL=account.url, AWS_REGION=REGION)
    checks = agent.json("doctor", "--group", name, expect=None)["checks"]
    return {check["id"]: check["level"] for check in checks if check["id"] in GROUP_IDS}


def test_a_second_plan_is_empty(applied):
    applied.assert_no_drift()


def test_a_spot_group_is_made_right(applied, account):
    group = account.groups()["workers-spot"]
    distribution = group["MixedInstancesPolicy"]["InstancesDistribution"]
    assert group["CapacityRebalance"]
    assert distribution["SpotAllocationStrategy"] == "price-capacity-optimized"
    assert distribution["OnDemandPercentageAboveBaseCapacity"] == 0
    assert account.template("workers-spot")["MetadataOptions"]["HttpTokens"] == "required"
    assert account.hooks("workers-spot") == {"lastcall-terminate": ("TERMINATING", 300, "CONTINUE"),
                                             "lastcall-launch": ("LAUNCHING", 300, "ABANDON")}


def test_a_group_is_created_with_its_hooks_and_a_maintenance_policy(applied):
    # Asks the state: moto drops hooks that come with the create call, and botocore 1.29 predates the policy.
    resources = json.loads((applied.root / "terraform.tfstate").read_text())["resources"]
    groups = [each["instances"][0]["attributes"] for each in resources
              if (each["mode"], each["type"]) == ("managed", "aws_autoscaling_group")]
    assert len(groups) == 5
    for group in groups:
        assert {hook["name"] for hook in group["initial_lifecycle_hook"]} == {
            "lastcall-launch", "lastcall-terminate"}
        assert group["instance_maintenance_policy"] == [
            {"min_healthy_percentage": 100, "max_healthy_percentage": 110}]


def test_the_same_module_makes_an_on_demand_group(applied, account):
    group = account.groups()["workers-on-demand"]
    assert not group.get("CapacityRebalance")
    distribution = group["MixedInstancesPolicy"]["InstancesDistribution"]
    assert distribution["OnDemandPercentageAboveBaseCapacity"] == 100


def test_an_existing_group_gets_no_launch_hook_unasked(applied, account):
    assert account.hooks("old group/1") == {"lastcall-terminate": ("TERMINATING", 300, "CONTINUE")}


def test_user_data_holds_the_installer_and_then_the_callers_parts(applied, account):
    (kind, ours), (_, theirs) = account.user_data("jobs-spot")
    assert kind == "text/x-shellscript"
    assert f"--package '{PACKAGE['location']}' --sha256 {PACKAGE['sha256']}" in ours
    assert subprocess.run(["sh", "-n"], input=ours, text=True).returncode == 0
    assert "ECS_CLUSTER=jobs" in theirs
    assert len(base64.b64decode(account.template("jobs-spot")["UserData"])) < 16384 / 2


@pytest.mark.parametrize("name, options", [("workers-spot", []), ("jobs-spot", []), ("web", ["--no-doctor"]),
                                           ("two-kinds", [])])
def test_the_policy_is_what_the_agent_asks_for(applied, account, cloud, agent, name, options):
    script = account.user_data(name)[0][1]
    for file, text in re.findall(r"cat >/etc/lastcall/(\S+) <<'(?:\w+)'\n(.*?)^LASTCALL_FILE$", script,
                                 re.S | re.M):
        agent.write_config(text, file)
    if name == "workers-spot":
        assert agent.json("config")["settings"]["hook"]["value"]["flush-disks"]["run"] == ["/usr/bin/sync"]
    cloud.group.name = name
    if name == "jobs-spot":
        ecs = cloud.add_ecs()
        ecs.cluster, ecs.arn = "jobs", ecs.arn.replace(ecs.cluster, "jobs")
        agent.configure({"ecs.agent_endpoint": ecs.url})
    ours = {sid: each for sid, each in account.policy(name).items() if sid != "FetchPackage"}
    assert by_sid(agent.json("policy", "--group", name, *options)) == ours


def test_the_default_policy_is_the_agents_and_may_fetch_the_package(applied, account, agent):
    policy = account.policy("old group/1")
    assert policy.pop("FetchPackage") == {
        "Sid": "FetchPackage", "Effect": "Allow", "Action": ["s3:GetObject"],
        "Resource": ["arn:aws:s3:::packages/lastcall.deb"]}
    assert policy["LeaveTargetGroups"]["Resource"] == account.groups()["old group/1"]["TargetGroupARNs"]
    agent.env.update(KEYS, AWS_ENDPOINT_URL=account.url, AWS_REGION=REGION)
    assert by_sid(agent.json("policy", "--group", "old group/1")) == policy


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "riscv64"])
def test_each_architecture_installs_its_own_package(applied, account, tmp_path, arch):
    assert account.policy("two-kinds")["FetchPackage"]["Resource"] == [
        "arn:aws:s3:::packages/aarch64.rpm", "arn:aws:s3:::packages/x86_64.rpm"]
    script = account.user_data("two-kinds")[0][1].replace("/etc/lastcall", str(tmp_path))
    stubs = f'uname() {{ echo {arch}; }}; sh() {{ shift; echo "$@"; }}\n'
    done = subprocess.run(["sh"], input=stubs + script, text=True, capture_output=True)
    if arch == "riscv64":
        assert done.returncode == 1 and "no package was given for riscv64" in done.stderr
    else:
        assert done.stdout == f"--package s3://packages/{arch}.rpm --sha256 {PACKAGE['sha256']}\n"


def test_a_group_with_no_target_group_may_write_to_none(applied, account):
    assert "LeaveTargetGroups" not in account.policy("workers-spot")


def test_the_root_volume_is_on_the_images_own_device(applied, account):
    [image] = account.ec2.describe_images(ImageIds=[account.inputs["image_id"]])["Images"]
    [mapping] = account.template("web")["BlockDeviceMappings"]
    assert mapping["DeviceName"] == image["RootDeviceName"] == "/dev/sda1"


def test_doctor_passes_the_modules_spot_group(applied, account, agent):
    assert group_levels(agent, account, "workers-spot") == dict.fromkeys(GROUP_IDS, "ok")


@pytest.mark.parametrize("name", ["workers-on-demand", "jobs-spot"])
def test_doctor_finds_no_fault_in_the_modules_other_groups(applied, account, agent, name):
    levels = group_levels(agent, account, name)
    assert levels["termination-hook"] == "ok"
    assert set(levels.values()) <= {"ok", "skip"}, levels  # moto cannot match types to requirements.


@pytest.mark.parametrize("rebalance, spared", [(False, "launch-hook"), (True, "capacity-rebalance")])
def test_doctor_finds_each_fault_of_a_bad_group(account, agent, rebalance, spared):
    account.make_bad_group(f"bad-{rebalance}", CapacityRebalance=rebalance)
    levels = group_levels(agent, account, f"bad-{rebalance}")
    assert {id for id, level in levels.items() if level == "warn"} == set(GROUP_IDS) - {spared}


def test_a_live_group_is_changed_in_place_and_keeps_the_autoscalers_size(group_module, account):
    tofu, base = group_module.tofu, {"instance_types": ["m5.large", "m6i.large"]}
    group_module.set(**base, spot_allocation_strategy="lowest-price", lastcall={"launch_hook": False})
    tofu.apply()
    account.autoscaling.set_desired_capacity(AutoScalingGroupName="changing", DesiredCapacity=3)
    tofu.assert_no_drift()

    group_module.set(**base, min_size=5, lastcall={"heartbeat_timeout": 120})
    assert "0 destroyed" in tofu.apply()
    group = account.groups()["changing"]
    assert (group["MinSize"], group["DesiredCapacity"]) == (5, 5)
    assert not group["MixedInstancesPolicy"]["InstancesDistribution"].get("SpotInstancePools")
    assert account.hooks("changing") == {"lastcall-terminate": ("TERMINATING", 120, "CONTINUE"),
                                         "lastcall-launch": ("LAUNCHING", 120, "ABANDON")}
    tofu.assert_no_drift()


@pytest.mark.parametrize("variables, message", [
    ({"instance_types": ["m5.large"], "instance_requirements": REQUIREMENTS}, "Give exactly one of"),
    ({}, "Give exactly one of"),
    ({"instance_requirements": REQUIREMENTS, "spot_allocation_strategy": "capacity-optimized-prioritized"},
     "needs instance_types"),
    ({"instance_types": ["m5.large"], "lastcall": {"package": {**PACKAGE, "location": "http://a/b.deb"}}},
     "package.location must start with"),
    ({"instance_types": ["m5.large"], "lastcall": {"packages": {"arm64": PACKAGE}}}, "x86_64 or aarch64"),
    ({"instance_types": ["m5.large"], "lastcall": {"packages": {"x86_64": {**PACKAGE, "sha256": "ab"}}}},
     "Each sha256 in packages"),
    ({"instance_types": ["m5.large"], "lastcall": {"packages": {"x86_64": PACKAGE}, "package": PACKAGE}},
     "package or packages, not both"),
], ids=["both", "neither", "priorities-without-types", "plain-http", "architecture", "checksum", "two-forms"])
def test_a_bad_choice_is_refused_at_plan_time(group_module, variables, message):
    group_module.set(**variables)
    assert message in " ".join(group_module.tofu.run("plan", expect=1).stderr.split())


def test_what_would_make_the_launch_hook_replace_every_instance_is_named(group_module, account):
    ubuntu = next(each["ImageId"] for each in account.images if each["Name"].startswith("ubuntu/"))
    settings = {"instance_types": ["m5.large"], "image_id": ubuntu}
    from_s3 = {"package": {**PACKAGE, "location": "s3://packages/lastcall.deb"}}
    group_module.set(**settings, lastcall=from_s3)
    assert "needs the AWS CLI" in " ".join(group_module.tofu.run("plan", expect=1).stderr.split())
    group_module.set(**settings, lastcall={"package": PACKAGE})
    assert "no default route" in " ".join(group_module.tofu.run("plan").stdout.split())
    group_module.set(**settings, lastcall=from_s3, check_launch=False)
    assert "no default route" not in " ".join(group_module.tofu.run("plan").stdout.split())


def test_the_eks_example_gives_nodeadm_its_cluster(account, tmp_path):
    cluster = account.client("eks").create_cluster(
        name="shop", roleArn="arn:aws:iam::123456789012:role/eks",
        resourcesVpcConfig={"subnetIds": account.inputs["subnet_ids"]},
        kubernetesNetworkConfig={"serviceIpv4Cidr": "172.20.0.0/16"})["cluster"]
    tofu = Tofu(tmp_path, "examples/eks", account.url).init()
    tofu.set(**account.inputs, package=PACKAGE, cluster_name="shop")
    tofu.run("apply", "-auto-approve", "-exclude=aws_eks_access_entry.nodes")  # moto has no access entries.
    parts = dict(account.user_data("shop-spot"))
    assert yaml.safe_load(parts["application/node.eks.aws"])["spec"]["cluster"] == {
        "name": "shop", "apiServerEndpoint": cluster["endpoint"], "cidr": "172.20.0.0/16",
        "certificateAuthority": cluster["certificateAuthority"]["data"]}
    assert PACKAGE["location"] in parts["text/x-shellscript"]
