"""The chart's service account on the real API server. The agent runs beside it with a pod's token."""
import re
import ssl
import subprocess

import pytest

from harness.chart import Release, kubectl_environment
from harness.doctor import examine
from harness.kube_api import Api, ApiError
from harness.kube_node import EXCLUSION
from harness.pod_files import PodFiles
from harness.tools import REPOSITORY
from harness.waiting import wait_for

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-client")

LABEL = {"app.kubernetes.io/name": "lastcall"}
CORDON = {"spec": {"unschedulable": True}}


class Installed:
    """The chart, and a pod of its account that is bound to the Node."""

    def __init__(self, agent, node, owner="DaemonSet"):
        self.node, self.plane = node, node.plane
        self.release = Release(node, agent.instance).install()
        node.user = self.release.user
        self.pod = self.add_pod("lastcall-1", owner)
        self._volume = PodFiles(agent, self.plane.server.port).mount(
            "/run/secrets/kubernetes.io/serviceaccount")
        self.give_token(self.token())
        agent.env["NODE_NAME"] = node.name
        agent.configure({"kubernetes.enabled": "auto"})
        wait_for(lambda: self.code("GET", node.path) == 200, "the RBAC rules to apply")

    def add_pod(self, name, owner="DaemonSet"):
        return self.node.add_pod(name, owner=owner, labels=LABEL, serviceAccountName=self.release.name)

    def token(self, pod=None, bound=True):
        pod = pod or self.pod
        binding = {"boundObjectRef": {"kind": "Pod", "name": pod.name, "uid": pod.uid}} if bound else {}
        path = f"/api/v1/namespaces/{self.node.namespace}/serviceaccounts/{self.release.name}/token"
        return self.plane.api.create(path, {"spec": binding})["status"]["token"]

    def give_token(self, token):
        self._volume.write({"token": token, "ca.crt": self.plane.authority.root.certificate.read_text()})

    def code(self, method, path, body=None, token=None):
        """The API server's answer to the pod's token."""
        context = ssl.create_default_context(cafile=self.plane.authority.root.certificate)
        api = Api(self.plane.server.port, context, token or self.token())
        try:
            api.patch(path, body) if method == "PATCH" else api.call(method, path, body)
        except ApiError as error:
            return error.code
        return 200


@pytest.fixture
def installed(agent, make_node):
    return Installed(agent, make_node().register())


def test_its_rights_are_enough_for_a_whole_drain(agent, cloud, installed):
    node = installed.node
    volume, attached = node.add_volume("data")
    node.add_pod("logs", owner="DaemonSet", volumes=[volume])
    node.set_attached(attached)
    free, held = node.add_pod("free"), node.add_pod("held", grace=2)
    node.add_budget(held)
    agent.start({"kubernetes.taint": True})
    checks = examine(agent)
    assert checks("kubernetes")["level"] == "ok" and not checks.ids("fail")
    assert "second-agent" not in checks.ids("warn")

    cloud.imds.spot(12)
    agent.wait_status(phase="drained", outcome="forced")
    assert free.gone and held.gone and node.cordoned and "lastcall/draining" in node.taints
    assert node.condition()["status"] == "True" and node.events()
    assert {call.resource for call in node.calls()} >= {"pods/status", "persistentvolumes"}
    assert [call.uri for call in node.calls() if call.code in (401, 403, 422)] == []


def test_its_token_changes_no_other_node_and_no_other_nodes_pod(installed, make_node):
    other = make_node().register()
    theirs, ours = other.add_pod("web"), installed.node.add_pod("web")
    wait_for(lambda: installed.code("PATCH", other.path + "?dryRun=All", CORDON) == 403,
             "the policy to apply")

    unscheduled = other.add_pod("pending", phase=None, nodeName="")
    status = {"status": {"conditions": [{"type": "DisruptionTarget", "status": "True"}]}}
    for request in [("PATCH", other.path, CORDON), ("PATCH", other.path + "/status", status),
                    ("DELETE", theirs.path), ("PATCH", theirs.path + "/status", status),
                    ("DELETE", unscheduled.path), ("DELETE", other.pods_path), ("DELETE", other.path),
                    ("PATCH", ours.path, {"metadata": {"labels": {"a": "b"}}}), ("GET", "/api/v1/secrets")]:
        assert installed.code(*request) == 403, request
    assert other.pristine and theirs.untouched
    assert installed.code("PATCH", installed.node.path, CORDON, installed.token(bound=False)) == 403
    assert installed.code("PATCH", installed.node.path, CORDON) == installed.code("DELETE", ours.path) == 200

    # The security page says that an eviction cannot be confined.
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": theirs.name}}
    assert installed.code("POST", theirs.path + "/eviction", eviction) == 200


@pytest.mark.parametrize("owner", ["DaemonSet", None])
def test_it_knows_its_own_pod_by_its_token_and_leaves_it(agent, cloud, make_node, owner):
    installed = Installed(agent, make_node().register(), owner)
    logs = installed.node.add_pod("logs", owner="DaemonSet")
    agent.start({"kubernetes.daemonsets": True})
    plan = agent.cli("drain", "--dry-run").stdout
    assert logs.label in plan and installed.pod.label not in plan
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean", problems=[])
    assert logs.gone and installed.pod.untouched


def test_a_token_that_is_replaced_in_mid_drain_is_picked_up(agent, cloud, installed):
    node = installed.node
    held = node.add_pod("held")
    budget = node.add_budget(held)
    old = installed.add_pod("old-1")
    token = installed.token(old)
    installed.give_token(token)
    agent.start()
    cloud.group.add_hook()
    cloud.group.scale_in()
    wait_for(lambda: held.evictions(429))

    old.finish()  # This revokes the token, as its expiry would.
    wait_for(lambda: installed.code("GET", node.path, token=token) == 401)
    node.api.delete(budget)
    agent.wait_log("Unauthorized")
    installed.give_token(installed.token())
    assert cloud.instance.wait_result() == "CONTINUE"
    assert held.gone and agent.status()["outcome"] == "clean" and token not in agent.log()


def test_with_no_node_name_the_variable_is_named(agent, installed):
    del agent.env["NODE_NAME"]
    assert "NODE_NAME" in examine(agent)("kubernetes")["message"]


def test_doctor_on_the_host_warns_of_the_charts_pod(agent, node):
    assert "second-agent" not in examine(agent).ids("warn")
    pod = node.add_pod("lastcall-1", owner="DaemonSet", labels=LABEL)
    assert pod.label in examine(agent)("second-agent")["message"]


def test_the_manuals_command_removes_our_marks_and_no_others(agent, installed, make_node):
    node, theirs = installed.node, make_node().register()
    node.set_taint("theirs")
    theirs.patch(spec={"unschedulable": True}, metadata={"labels": {EXCLUSION: "true"}})
    agent.start({"kubernetes.taint": True}).cli("drain")
    wait_for(lambda: node.condition() and "lastcall/draining" in node.taints and EXCLUSION in node.marks)
    agent.stop()
    installed.release.uninstall()

    manual = (REPOSITORY / "docs/chart.md").read_text()
    [command] = re.findall(r"```sh\n(kubectl get nodes .*?)```", manual, re.S)
    for _ in range(2):
        subprocess.run(["sh", "-ec", command], env=kubectl_environment(node.plane), check=True)
    assert node.pristine and not node.condition() and "theirs" in node.taints
    assert theirs.cordoned and theirs.marks[EXCLUSION] == "true"
