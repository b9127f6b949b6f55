"""The examples for CloudFormation, Karpenter and Bottlerocket, and the release workflow."""
import base64
import hashlib
import re
import subprocess
import tomllib

import pytest
import yaml

from harness.container import CLOSED_ENDPOINTS
from harness.packages import output
from harness.tools import REPOSITORY, require_tool

pytest_plugins = "harness.kube"

EXAMPLES = REPOSITORY / "docs/examples"
TEMPLATE = EXAMPLES / "cloudformation/lastcall.yaml"
NO_VALUE = object()


class TemplateLoader(yaml.SafeLoader):
    """Reads `!Ref x` as ("Ref", "x")."""


TemplateLoader.add_multi_constructor("!", lambda loader, name, node: (
    name, node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node, deep=True)))


def deploy(cloud, **parameters):
    """The properties of each resource that CloudFormation would make."""
    template = yaml.load(TEMPLATE.read_text(), TemplateLoader)
    names = {name: each.get("Default") for name, each in template["Parameters"].items()}
    names |= {"AWS::Partition": "aws", "AWS::Region": cloud.region, "AWS::AccountId": "123456789012",
              "AWS::StackName": "test", "AWS::NoValue": NO_VALUE, **parameters}
    functions = {"Ref": names.__getitem__,
                 "Sub": lambda text: re.sub(r"\${(.+?)}", lambda m: names[m[1]], text),
                 "Not": lambda a: not a[0], "Equals": lambda a: a[0] == a[1],
                 "Join": lambda a: a[0].join(a[1]),
                 "If": lambda a: a[1] if resolve(template["Conditions"][a[0]]) else a[2]}

    def resolve(value):
        if isinstance(value, tuple):
            name, argument = value
            return functions[name](argument if isinstance(argument, str) else list(map(resolve, argument)))
        if isinstance(value, list):
            return [each for each in map(resolve, value) if each is not NO_VALUE]
        return {key: resolve(each) for key, each in value.items()} if isinstance(value, dict) else value
    return {name: resolve(each["Properties"]) for name, each in template["Resources"].items()
            if "Condition" not in each or resolve(template["Conditions"][each["Condition"]])}


def test_cfn_lint_passes(tmp_path):
    # conda-forge's bin/cfn-lint imports a module that this version no longer has.
    linter = [require_tool("linters", "bin/python"), "-c", "from cfnlint.runner import main; main()"]
    assert output(*linter, "--include-checks", "I", "--", TEMPLATE,
                  env={"HOME": str(tmp_path), **CLOSED_ENDPOINTS}) == ""


@pytest.mark.parametrize("everything", [False, True], ids=["plain", "everything"])
def test_the_templates_policy_is_the_agents(agent, cloud, everything):
    parameters = {"GroupName": cloud.group.name, "RoleName": "web"}
    if everything:
        ecs = cloud.add_ecs()
        agent.configure({"ecs.agent_endpoint": ecs.url, "eventbridge.bus": "fleet"})
        parameters.update(EventBus="fleet",
                          EcsCluster=ecs.cluster, TargetGroupArns=[cloud.elb.add_target_group("web").arn])
    ours, theirs = (sorted(policy["Statement"], key=lambda each: each["Sid"]) for policy in (
        deploy(cloud, **parameters)["Policy"]["PolicyDocument"], agent.json("policy")))
    assert ours == theirs and len(ours) == (10 if everything else 4)


def test_the_templates_hooks_are_the_terraform_modules(cloud):
    def hooks(**parameters):
        return [(each["LifecycleHookName"], each["LifecycleTransition"], each["DefaultResult"])
                for each in deploy(cloud, GroupName="web", **parameters).values() if "DefaultResult" in each]
    module = re.findall(r'(lastcall-\w+) = {\s+lifecycle_transition = "(.+)"\s+default_result += "(.+)"',
                        (REPOSITORY / "packaging/terraform/agent/hooks.tf").read_text())
    assert len(module) == 2 and hooks(LaunchHook="true") == module and hooks() == module[:1]


@pytest.mark.parametrize("arch, intact", [("x86_64", True), ("aarch64", True), ("aarch64", False)])
def test_karpenters_user_data_installs_the_right_package_if_it_is_intact(tmp_path, arch, intact):
    script = yaml.safe_load((EXAMPLES / "karpenter/ec2nodeclass.yaml").read_text())["spec"]["userData"]
    location = f"s3://my-packages/lastcall-0.1.0-1.{arch}.rpm\n"
    script = script.replace(f"SHA256_OF_{arch.upper()}", hashlib.sha256(location.encode()).hexdigest())
    stubs = (f'uname() {{ echo {arch}; }}; aws() {{ echo "$3{"" if intact else "x"}" >"$4"; }}; '
             'rpm() { echo installed; cat "$3"; }\n')
    done = subprocess.run(["sh"], input=stubs + script, text=True, capture_output=True,
                          env={"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp_path)})
    assert done.stdout.endswith("installed\n" + location) == (done.returncode == 0) == intact


@pytest.mark.xdist_group("kube-client")
def test_bottlerockets_host_container_drains_as_the_node_with_no_plugin(agent, cloud, node, front):
    example = EXAMPLES / "bottlerocket"
    assert tomllib.loads((example / "user-data.toml").read_text())["settings"]["host-containers"]["lastcall"]
    kubeconfig = (example / "kubeconfig.yaml").read_text().replace("API_SERVER", front.url).replace(
        "CLUSTER_CERTIFICATE", base64.b64encode(node.plane.authority.root.certificate.read_bytes()).decode())
    agent.write_config(kubeconfig, "user-data")
    agent.write_config((example / "config.toml").read_text().replace(
        "/.bottlerocket/host-containers/current", str(agent.root)))
    pod = node.add_pod("web")
    agent.start()
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert pod.gone and node.cordoned
    assert all(each.headers["Authorization"].startswith("Bearer k8s-aws-v1.") for each in front.requests)


def test_actionlint_passes():
    linter = require_tool("linters", "bin/actionlint")
    assert output(linter, *(REPOSITORY / ".github/workflows").iterdir()) == ""
