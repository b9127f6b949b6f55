"""Kubeconfigs as each distribution writes them, and credentials that change."""
import base64
import datetime
import json
import os
import time
import urllib.parse
from unittest import mock

import pytest
import yaml
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.imds import iso
from harness.kube_front import token_of
from harness.kube_pki import Authority
from harness.kube_plane import kubeconfig

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-client")

EXEC_API = "client.authentication.k8s.io/v1beta1"


def assert_drains(cloud, agent, node):
    pod = node.add_pod("web")
    cloud.imds.spot()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert pod.gone and node.cordoned


def plugin(agent, body, name="plugin"):
    path = agent.write_config(f"#!/bin/sh\n{body}\n", name)
    path.chmod(0o755)
    return path


def print_credential(token, expires=None):
    """A shell line; `token` may be a shell expression."""
    credential = {"apiVersion": EXEC_API, "kind": "ExecCredential",
                  "status": {"token": "%s", "expirationTimestamp": iso(expires or time.time() + 840)}}
    return f"printf '{json.dumps(credential)}' \"{token}\""


def use_plugin(agent, node, front, command, *args, **more):
    user = {"exec": {"apiVersion": EXEC_API, "command": str(command), "args": list(args), **more}}
    node.equip(agent, node.kubeconfig(url=front.url, user=user))


def test_json_with_inline_data(cloud, agent, node):
    node.equip(agent, json.dumps(node.inline_kubeconfig()))
    assert_drains(cloud, agent.start(), node)


def test_paths_are_relative_to_the_kubeconfig_and_the_current_context_counts(cloud, agent, node):
    for name, source in zip(("ca.crt", "client.crt", "client.key"),
                            (node.plane.authority.root.certificate, *node.identity)):
        agent.write_config(source.read_text(), f"k3s/{name}")
    config = kubeconfig(node.plane.server.url, {"certificate-authority": "ca.crt"},
                        {"client-certificate": "client.crt", "client-key": "./client.key"})
    config["clusters"].insert(0, {"name": "other", "cluster": {"server": "https://127.0.0.1:9"}})
    config["users"].insert(0, {"name": "other", "user": {"token": "other"}})
    config["contexts"].insert(0, {"name": "other", "context": {"cluster": "other", "user": "other"}})
    path = agent.write_config(yaml.safe_dump(config), "k3s/kubelet.kubeconfig")
    agent.start({"kubernetes.kubeconfig": path})
    assert_drains(cloud, agent, node)


@pytest.mark.parametrize("user", ["nobody", "65534"])
def test_a_trusted_user_may_own_the_kubeconfig_and_its_folder_but_no_hook(cloud, agent, node, user):
    """As under Kubespray."""
    path = agent.write_config(json.dumps(node.inline_kubeconfig()), "kubernetes/kubelet.conf")
    for each in (path, path.parent):
        os.chown(each, 65534, -1)
    agent.start({"kubernetes.kubeconfig": path}).wait_log("agent.trusted_users can name that user")
    agent.configure({"agent.trusted_users": [user]})
    agent.cli("reload")
    assert_drains(cloud, agent, node)
    os.chown(agent.hook("drain").path, 65534, -1)
    assert "drain/10-test will not run" in agent.cli("doctor", expect=1).stdout


def test_a_plugin_does_not_get_the_agents_keys(cloud, agent, node, front):
    key = cloud.api.keys.issue()
    agent.env.update(AWS_ACCESS_KEY_ID=key.id, AWS_SECRET_ACCESS_KEY=key.secret)
    use_plugin(agent, node, front, plugin(agent, print_credential("${AWS_ACCESS_KEY_ID:-none}")))
    assert_drains(cloud, agent.start(), node)
    assert {token_of(request) for request in front.requests} == {"none"}


def test_a_rotated_client_certificate_is_read_again(cloud, agent, node):
    """As under kubeadm, a link moves. The server takes the old certificate no more than an expired one."""
    stale = Authority(agent.root / "old-ca").issue(f"/O=system:nodes/CN={node.user}")
    old, new = (agent.write_config("".join(part.read_text() for part in identity), name)
                for identity, name in ((stale, "old.pem"), (node.identity, "new.pem")))
    link = agent.root / "kubelet-client-current.pem"
    link.symlink_to(old)
    node.equip(agent, node.kubeconfig(user={"client-certificate": str(link), "client-key": str(link)}))
    agent.start().wait_polls()

    link.unlink()
    link.symlink_to(new)
    assert_drains(cloud, agent, node)


@pytest.mark.parametrize("source", ["token file", "plugin"])
def test_a_token_that_expires_in_mid_drain_loses_nothing(cloud, agent, node, front, source):
    file = agent.write_config("first\n", "token")
    if source == "plugin":
        use_plugin(agent, node, front, plugin(agent, print_credential(f"$(cat {file})")))
    else:
        node.equip(agent, node.kubeconfig(url=front.url, user={"tokenFile": str(file)}))
    front.accepts = "first".__eq__
    pod = node.add_pod("held")
    budget = node.add_budget(pod)
    agent.start()
    cloud.imds.spot()
    agent.wait_for(lambda: pod.evictions(429))

    file.write_text("second\n")
    front.accepts = "second".__eq__
    front.end_watches()
    node.api.delete(budget)
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert pod.gone


def test_a_plugin_gets_its_arguments_and_environment_and_runs_once(cloud, agent, node, front):
    runs = agent.root / "runs"
    script = plugin(agent, f'echo "$KUBERNETES_EXEC_INFO" >>{runs}; echo noise >&2\n'
                    + print_credential("$1.$FLAVOUR"))
    use_plugin(agent, node, front, script, "two words; $HOME", env=[{"name": "FLAVOUR", "value": "plain"}])
    assert_drains(cloud, agent.start(), node)
    assert {token_of(request) for request in front.requests} == {"two words; $HOME.plain"}
    assert [json.loads(line)["kind"] for line in runs.read_text().splitlines()] == ["ExecCredential"]
    assert "two words" not in agent.log(), "a token is a secret"


def test_a_plugin_that_hangs_is_ended_and_run_again(cloud, agent, node, front):
    hung = agent.root / "hung"
    script = plugin(agent, f"mkdir {hung} && exec sleep 100\n" + print_credential("good"))
    use_plugin(agent, node, front, script)
    pod, hook = node.add_pod("web"), agent.hook("drain")
    agent.start()
    cloud.imds.spot(600)
    hook.wait()
    assert agent.wait_phase("drained", timeout=80)["outcome"] == "clean"
    assert pod.gone


def test_a_plugin_that_others_can_change_is_not_run(cloud, agent, node, front):
    ran = agent.root / "ran"
    script = plugin(agent, f"touch {ran}\n" + print_credential("good"))
    script.chmod(0o777)
    use_plugin(agent, node, front, script)
    agent.start()
    cloud.imds.spot()
    agent.wait_log(str(script))
    assert not ran.exists() and not front.requests


def presigned_by_botocore(key, endpoint, region, cluster, stamp):
    request = AWSRequest("GET", f"{endpoint}/?Action=GetCallerIdentity&Version=2011-06-15",
                         {"x-k8s-aws-id": cluster})
    signer = SigV4QueryAuth(Credentials(key.id, key.secret, key.token), "sts", region, expires=60)
    with mock.patch("botocore.auth.datetime") as clock:
        clock.datetime.utcnow.return_value = datetime.datetime.strptime(stamp, "%Y%m%dT%H%M%SZ")
        signer.add_auth(request)
    return request.url


@pytest.mark.parametrize("command, region", [
    ("aws eks get-token --cluster-name prod_1 --region us-west-2", "us-west-2"),
    ("aws --region=us-west-2 eks get-token --cluster-name=prod_1 --output json", "us-west-2"),
    ("aws-iam-authenticator token -i prod_1 --region us-west-2", "us-west-2"),
    ("aws-iam-authenticator token -i prod_1", "eu-west-1")])
def test_the_eks_token_is_minted_in_process_as_botocore_would(cloud, agent, node, front, command, region):
    program, *args = command.split()
    plugin(agent, print_credential("from the plugin"), f"bin/{program}")
    agent.env["PATH"] = f"{agent.root}/bin:{agent.env['PATH']}"
    use_plugin(agent, node, front, program, *args)
    # The kubelet has neither these keys nor the agent's endpoint. The token is never sent to STS.
    key = cloud.api.keys.issue()
    agent.env.update(AWS_ACCESS_KEY_ID=key.id, AWS_SECRET_ACCESS_KEY=key.secret)
    assert_drains(cloud, agent.start(), node)

    [token] = {token_of(request) for request in front.requests}
    assert token.startswith("k8s-aws-v1.") and "=" not in token
    ours = urllib.parse.urlsplit(base64.urlsafe_b64decode(token.removeprefix("k8s-aws-v1.") + "==").decode())
    query = dict(urllib.parse.parse_qsl(ours.query))
    theirs = urllib.parse.urlsplit(
        presigned_by_botocore(cloud.imds.credentials, f"https://sts.{region}.amazonaws.com", region, "prod_1",
                              query["X-Amz-Date"]))
    assert ours[:3] == theirs[:3] and query == dict(urllib.parse.parse_qsl(theirs.query))


def test_an_eks_plugin_with_a_role_is_run(cloud, agent, node, front):
    script = plugin(agent, print_credential("assumed"), "bin/aws")
    use_plugin(agent, node, front, script, "eks", "get-token", "--cluster-name", "prod", "--role-arn",
               "arn:aws:iam::123456789012:role/drainer")
    assert_drains(cloud, agent.start(), node)
    assert {token_of(request) for request in front.requests} == {"assumed"}


def test_a_server_signed_by_another_authority_gets_no_token(cloud, agent, node, front):
    other = Authority(agent.root / "other-ca").root.certificate
    node.equip(agent, kubeconfig(front.url, {"certificate-authority": str(other)}, {"token": "secret"}))
    agent.start()
    cloud.imds.spot()
    agent.wait_log("certificate")
    assert front.connections and not front.requests
