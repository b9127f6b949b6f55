"""`helm install` on a real control plane, with a real kubelet running the image from dist/."""
import json
import time
import urllib.request

import pytest

from harness.chart import Release
from harness.container import require_containers
from harness.container_host import work
from harness.kube_kubelet import install_kubelet, run_pod
from harness.kube_node import IMAGE
from harness.kube_plane import ControlPlane
from harness.ports import reserve_port
from harness.packages import package, put
from harness.tools import require_tool
from harness.waiting import holds, wait_for

pytest_plugins = ["harness.kube", "harness.container_host"]
pytestmark = [pytest.mark.full, pytest.mark.xdist_group("kube-drain")]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    require_containers()
    require_tool("kubernetes", ".specs")
    with ControlPlane(tmp_path_factory.mktemp("plane"), runs_daemons=True) as plane:
        yield plane


@pytest.fixture
def release(request, cloud, host, make_node):
    """Not yet installed. Its node has joined, and has the package's files with the service off."""
    node = make_node()
    install_kubelet(host.container, node)
    host.container.boot()
    host.systemctl("start", "kubelet.service")
    host.container.run(["ctr", "-n", "k8s.io", "images", "import", put(host.container, package("oci.tar"))])
    release = Release(node, cloud.instance)
    release.values["metrics"] = {"port": reserve_port()}
    node.user = release.user
    request.node.evidence.append(release)
    return release


def blocked_pod(node, grace):
    """A pod that a budget holds, and that takes nearly all of its grace. Returns the budget too."""
    pod = run_pod(node, "held", work("held", stop_takes=grace - 3), grace=grace)
    return pod, node.add_budget(pod)


def busybox_hook(script, stage="drain"):
    """Values for a hook from a program that is mounted from the host."""
    return {"config": {"hook": {"save": {"stage": stage, "run": ["/opt/busybox", "sh", "-c", script]}}},
            "extraVolumes": [{"name": "busybox", "hostPath": {"path": "/bin/busybox"}},
                             {"name": "log", "hostPath": {"path": "/var/log"}}],
            "extraVolumeMounts": [{"name": "busybox", "mountPath": "/opt/busybox", "readOnly": True},
                                  {"name": "log", "mountPath": "/var/log"}]}


def restarts(pod):
    return pod["status"]["containerStatuses"][0]["restartCount"]


def test_a_spot_notice_drains_a_blocked_pod_in_time(cloud, host, release, webhook):
    node = release.node
    node.api.create(f"/api/v1/namespaces/{node.namespace}/secrets",
                    {"metadata": {"name": "chat"}, "stringData": {"url": webhook.url + "/secret-path\n"}})
    pod = release.install(webhooks=[{"secretName": "chat", "key": "url"}]).wait_ready()
    held, _ = blocked_pod(node, grace=30)

    checks = {check["id"]: check
              for check in json.loads(release.lastcall("doctor", "--json").stdout)["checks"]}
    assert [checks[id]["level"] for id in ("metadata", "config", "service", "kubernetes")] == ["ok"] * 4
    assert "second-agent" not in checks and "certificates" not in checks
    assert json.loads(release.lastcall("status", "--json").stdout)["warnings"] == []
    with urllib.request.urlopen(f"http://127.0.0.1:{release.values['metrics']['port']}/metrics") as reply:
        assert b'lastcall_phase{phase="watching"} 1' in reply.read()

    deadline = cloud.imds.spot(120)
    signalled = host.wait_event("held", "signal", timeout=120)
    assert signalled >= deadline - 60, "the budget has the first half of the window"
    assert host.wait_event("held", "down") < deadline
    assert held.wait_deleted().body["gracePeriodSeconds"] == 30
    [report] = wait_for(lambda: webhook.posts("outcome"))
    assert report["outcome"] == "forced" and time.time() < deadline
    assert release.wait_ready()["metadata"]["uid"] == pod["metadata"]["uid"] and not restarts(release.pod())
    log = release.kubectl("logs", pod["metadata"]["name"]).stdout
    assert log and "secret-path" not in log


@pytest.mark.parametrize("identity", ["service account", "node"])
def test_a_scale_in_is_held_and_released_and_the_agent_outlives_other_daemons(cloud, host, release, identity):
    node = release.node
    cloud.group.add_hook(timeout=6)
    if identity == "node":
        release.values["nodeIdentity"] = {"enabled": True, "kubeconfig": "/etc/kubernetes/kubelet.conf"}
    pod = release.install(config={"kubernetes": {"daemonsets": True}}).wait_ready()
    rbac = node.api.get(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{release.name}")
    assert bool(rbac) == (identity != "node")
    _, budget = blocked_pod(node, grace=5)
    labels = {"app": "logs"}
    node.api.create(f"/apis/apps/v1/namespaces/{node.namespace}/daemonsets", {
        "metadata": {"name": "logs"}, "spec": {"selector": {"matchLabels": labels}, "template": {
            "metadata": {"labels": labels}, "spec": {
                "hostNetwork": True, "nodeSelector": release.values["nodeSelector"],
                "volumes": [{"name": "log", "hostPath": {"path": "/var/log"}}],
                "containers": [{"name": "main", "image": IMAGE,
                                "command": ["/bin/busybox", "sh", "-c", work("logs")],
                                "volumeMounts": [{"name": "log", "mountPath": "/var/log"}]}]}}}})
    host.wait_event("logs", "up")

    cloud.group.scale_in()
    wait_for(lambda: node.cordoned)
    holds(lambda: not cloud.instance.action().result, 8, "the hook, past its timeout")
    node.api.delete(budget)
    assert cloud.instance.wait_result() == "CONTINUE"
    assert host.names("down") == ["held", "logs"]
    assert host.wait_phase("released")["outcome"] == "clean"
    assert release.wait_ready()["metadata"]["uid"] == pod["metadata"]["uid"] and not restarts(release.pod())


def test_an_upgrade_lets_a_spot_drain_finish_first(cloud, host, release):
    script = "echo began >>/var/log/record; until [ -e /var/log/go ]; do /opt/busybox sleep 0.2; done"
    old = release.install(**busybox_hook(script + "; echo ended >>/var/log/record")).wait_ready()
    cloud.imds.spot(120)
    host.wait_record("began")
    episode = host.status()["episode"]

    release.upgrade(config={**release.values["config"], "log": {"level": "debug"}})
    wait_for(lambda: "deletionTimestamp" in release.pod()["metadata"])
    holds(lambda: host.status()["phase"] == "draining", 5)
    host.container.write("/var/log/go", "")
    release.wait_ready(replacing=old)
    status = host.wait_phase("drained")
    assert (status["episode"], status["outcome"]) == (episode, "clean")
    assert host.record() == ["began", "ended"] and release.node.cordoned


@pytest.mark.parametrize("how", ["upgrade", "delete", "kill"])
def test_a_new_pod_goes_on_with_a_scale_in(cloud, host, release, how):
    node = release.node
    cloud.group.add_hook()
    hook = busybox_hook("echo ran >>/var/log/record", "pre-drain")
    old = release.install(**hook, terminationGracePeriodSeconds=5).wait_ready()
    held, budget = blocked_pod(node, grace=5)
    cloud.group.scale_in()
    wait_for(lambda: held.evictions(429))
    before = host.status()

    if how == "kill":
        task = old["status"]["containerStatuses"][0]["containerID"].split("//")[1]
        host.container.run(["ctr", "-n", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", task])
        wait_for(lambda: restarts(release.pod()))
    elif how == "delete":
        release.kubectl("delete", "pod", "--force", "--grace-period=0", old["metadata"]["name"])
    else:
        release.upgrade(podAnnotations={"changed": "yes"})
    release.wait_ready(replacing=None if how == "kill" else old)
    assert node.cordoned and held.untouched and not cloud.instance.action().result

    node.api.delete(budget)
    assert cloud.instance.wait_result() == "CONTINUE"
    after = host.wait_phase("released")
    assert host.names("down") == ["held"] and host.record() == ["ran"]
    assert (after["episode"], after["deadline"], after["outcome"]) == (
        before["episode"], before["deadline"], "clean")


def test_it_completes_a_launch_hook_and_runs_without_a_webhooks_secret(cloud, host, release):
    cloud.group.add_launch_hook()
    cloud.group.launch()
    release.install(webhooks=[{"secretName": "missing", "key": "url"}]).wait_ready()
    assert cloud.instance.wait_result("lastcall-launch") == "CONTINUE"
    [error] = host.status()["config_errors"]
    assert "webhook-0.url" in error


def test_observe_only_changes_nothing(cloud, host, release):
    release.install(observeOnly=True).wait_ready()
    web = run_pod(release.node, "web", work("web"))
    cloud.imds.spot()
    wait_for(lambda: web.label in release.kubectl("logs", f"daemonset/{release.name}").stdout)
    assert web.untouched and release.node.pristine
    assert not [call for call in release.node.calls() if call.writes]


def test_with_both_forms_one_runs_and_each_doctor_warns(host, release):
    release.install().wait_ready()
    host.systemctl("start", "--no-block", "lastcall.service")
    wait_for(lambda: "another agent is already running" in host.container.journal("-u", "lastcall"))
    assert host.doctor()["second-agent"]["level"] == "warn"
    assert "has the package too" in release.lastcall("doctor").stdout
    assert host.status()["phase"] == "watching" and not restarts(release.pod())
