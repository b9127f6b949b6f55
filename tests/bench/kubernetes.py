"""How soon a full node's pods are evicted, beside kubectl drain, and how the agent grows with them."""
import functools
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass

from harness.agent import Agent
from harness.cloud import Cloud
from harness.kube_front import Front
from harness.kube_node import Node
from harness.kube_plane import PROGRAMS, ControlPlane
from harness.kube_reaper import Reaper
from harness.measure import cpu_seconds, notice_time, peak_memory, resident_memory
from harness.waiting import wait_for
from report import figure

FULL_NODE, HUGE_NODE = 110, 1100
KUBECTL_USER = "operator"


def needs_control_plane(benchmark):
    @functools.wraps(benchmark)
    def checked():
        if (PROGRAMS / "kube-apiserver").exists():
            benchmark()
        else:
            print("  left out: run tests/tools/kubernetes")
    return checked


@dataclass
class Drain:
    seconds: float  # From the notice's reply to the last accepted eviction.
    cpu_ms: float  # The agent's, over that time.
    cpu_share: float
    peak_mib: float
    added_mib: float


def container(name):
    """As a typical chart writes one."""
    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
    return {"name": name, "image": f"registry.example/team/{name}:1.24.3", "ports": [{"containerPort": 8080}],
            "env": [{"name": f"SETTING_{number}", "value": f"some-value-{number}"} for number in range(15)],
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
            "livenessProbe": probe, "readinessProbe": probe,
            "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}]}


def filled_node(plane, instance, count):
    node = Node(plane, instance).register()
    for number in range(count):
        node.add_pod(f"web-{number}", containers=[container("app"), container("proxy")],
                     volumes=[{"name": "config", "configMap": {"name": "app"}}],
                     labels={f"example.com/label-{each}": "value" for each in range(6)})
    time.sleep(1)  # The controllers are still reading about them.
    return node


def cpu_of_agent_and_servers(agent, plane):
    return cpu_seconds(agent), cpu_seconds(plane.server) + cpu_seconds(plane.etcd)


def peak_mib(agent):
    return peak_memory(agent) / 2**20


def evictions(plane, node):
    return [call.answered for call in plane.server.calls()
            if (call.namespace, call.resource, call.code) == (node.namespace, "pods/eviction", 201)]


def drain_by_agent(plane, count):
    with Cloud() as cloud, Agent(cloud.instance) as agent:
        node = filled_node(plane, cloud.instance, count)
        node.equip(agent)
        agent.start().wait_polls(count=4)
        idle, before = resident_memory(agent) / 2**20, cpu_of_agent_and_servers(agent, plane)
        cloud.imds.spot(600)
        agent.wait_for(lambda: len(evictions(plane, node)) >= count, "every eviction", 300)
        ours, theirs = (now - then for now, then in zip(cpu_of_agent_and_servers(agent, plane), before))

        node.api.call("DELETE", node.pods_path, {"gracePeriodSeconds": 0})
        assert agent.wait_phase("drained", 300)["outcome"] == "clean"
        peak = peak_mib(agent)
        seconds = max(evictions(plane, node)) - notice_time(cloud)
        return Drain(seconds, 1000 * ours, 100 * ours / (ours + theirs), peak, peak - idle)


def drain_by_kubectl(plane, count):
    """Seconds from its first request to its last accepted eviction, and the size of a pod."""
    with Cloud() as cloud:
        node = filled_node(plane, cloud.instance, count)
    config = plane.folder / "operator.json"
    operator = plane.authority.issue(f"/O=system:masters/CN={KUBECTL_USER}")
    config.write_text(json.dumps(plane.kubeconfig(operator)))
    pod_bytes = len(json.dumps(plane.api.get(f"{node.pods_path}/web-0"), separators=(",", ":")))
    command = [PROGRAMS / "kubectl", "drain", node.name, "--ignore-daemonsets", f"--kubeconfig={config}"]
    with Reaper(node):
        subprocess.run(command, env={"HOME": str(plane.folder)}, check=True, capture_output=True, timeout=300)
    wait_for(lambda: len(evictions(plane, node)) >= count)
    first = min(call.received for call in plane.calls() if call.user == KUBECTL_USER)
    return max(evictions(plane, node)) - first, pod_bytes


def show(count, drains, memory_limit=None):
    """Prints the figures of several runs, and returns their summary."""
    summary = Drain(statistics.median(drain.seconds for drain in drains),
                    statistics.median(drain.cpu_ms for drain in drains),
                    statistics.median(drain.cpu_share for drain in drains),
                    max(drain.peak_mib for drain in drains), max(drain.added_mib for drain in drains))
    print(f"  {count} pods, {len(drains)} runs: time and CPU are medians, memory is the worst")
    figure("notice's reply to last eviction", summary.seconds, "s")
    figure("agent's CPU over that time (schedstat)", summary.cpu_ms, "ms")
    figure("agent's share of agent, API server and etcd", summary.cpu_share, "% CPU")
    figure("peak RSS (VmHWM once drained)", summary.peak_mib, "MiB")
    figure("peak RSS over RSS before the notice", summary.added_mib, "MiB", memory_limit)
    return summary


def drain_through_proxy(plane, latency):
    with Cloud() as cloud, Agent(cloud.instance) as agent:
        node = filled_node(plane, cloud.instance, FULL_NODE)
        with Front(node) as front:
            node.equip(agent, node.kubeconfig(url=front.url, user={"token": "static"}))
            front.latency = latency
            agent.start().wait_polls(count=8)
            cloud.imds.spot(600)
            time.sleep(3 * latency)  # Reading the audit log sooner would compete for the cores.
            agent.wait_for(lambda: len(evictions(plane, node)) >= FULL_NODE, "every eviction", 120)
            return max(evictions(plane, node)) - notice_time(cloud)


@needs_control_plane
def latency():
    """From the notice's reply to the last accepted eviction of a full node, when a proxy in front of the real
    API server holds each call for 1 s. The median of 3 runs, by the audit log."""
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder, audit_level="Metadata") as plane:
        seconds = statistics.median(drain_through_proxy(plane, 1) for _ in range(3))
    figure(f"the last of {FULL_NODE} evictions", seconds, "s", 6, 3)


@needs_control_plane
def slow_server():
    """A full node whose pods are all blocked by a budget and want 10 minutes of grace, on a Spot notice of
    two minutes. A proxy in front of the real API server holds each call for 2 s. Times are from the audit
    log."""
    with (tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane, Cloud() as cloud,
          Agent(cloud.instance) as agent):
        node = Node(plane, cloud.instance).register()
        pods = [node.add_pod(f"db-{number}", grace=600, labels={"app": "db"}) for number in range(FULL_NODE)]
        node.add_budget(pods[0], count=FULL_NODE)
        with Front(node) as front:
            node.equip(agent, node.kubeconfig(url=front.url, user={"token": "static"}))
            front.latency = 2
            agent.start().wait_polls(count=12)
            deadline = cloud.imds.spot(120)
            agent.wait_phase("drained", 180)

        told = {}
        for call in node.calls("delete", "pods"):
            if call.code == 200:
                told.setdefault(call.name, call)  # The first grace is final.
        graces = [call.body["gracePeriodSeconds"] for call in told.values()]
        ends = [call.answered + call.body["gracePeriodSeconds"] for call in told.values()]
        figure(f"pods never told to stop, of {FULL_NODE}", FULL_NODE - len(told), "", 0)
        figure("graces that end after the deadline", sum(end >= deadline for end in ends), "", 0)
        figure("shortest grace", min(graces, default=0), "s")
        figure("last grace ends before the deadline by", deadline - max(ends, default=deadline), "s")


@needs_control_plane
def kubernetes():
    """One real API server and etcd share this machine's cores with the client. Each run drains a fresh node
    of two-container pods. Times are from the audit log, up to the last accepted eviction. The agent's pods
    are removed after that; kubectl's at once, and its own rate limit sets its pace."""
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder, audit_level="Metadata") as plane:
        full = show(FULL_NODE, [drain_by_agent(plane, FULL_NODE) for _ in range(5)], memory_limit=10)
        kubectl, pod_bytes = drain_by_kubectl(plane, FULL_NODE)
        print(f"  kubectl drain {plane.api.get('/version')['gitVersion']}, {FULL_NODE} pods, 1 run")
        figure("one pod as JSON", pod_bytes / 1000, "kB")
        figure("its first request to last eviction", kubectl, "s")
        figure(f"lastcall's time ({kubectl / full.seconds:.0f} times sooner)", full.seconds, "s",
               round(kubectl / 20, 2))

        huge = show(HUGE_NODE, [drain_by_agent(plane, HUGE_NODE) for _ in range(3)], 15)
        print("  growth for ten times the pods")
        figure("time", huge.seconds / full.seconds, "times", aim=10)
        figure("agent's CPU", huge.cpu_ms / full.cpu_ms, "times", aim=10)
        figure("peak RSS", huge.peak_mib / full.peak_mib, "times", 10)
