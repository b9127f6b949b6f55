"""Which pods leave a node, in what order, and when the drain is done."""
import contextlib
import itertools
import threading
import time

import pytest

from harness.imds import iso
from harness.kube_node import EXCLUSION, MARK
from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-drain")


def test_the_kubelets_own_rights_are_enough(cloud, agent, node, make_node):
    """The Node authoriser and NodeRestriction are on, and the node runs every kind of pod."""
    leaving = [node.add_pod("web"), node.add_pod("bare", owner=None), node.add_pod("db", owner="StatefulSet"),
               node.add_pod("scratch", volumes=[{"name": "tmp", "emptyDir": {}}]),
               node.add_pod("pending", phase="Pending")]
    staying = [node.add_pod("daemon", owner="DaemonSet"),
               node.add_pod("mirror", owner="Node", annotations={"kubernetes.io/config.mirror": "1"}),
               node.add_pod("done", owner="Job", phase="Succeeded"),
               node.add_pod("crashed", owner="Job", phase="Failed"),
               make_node(cloud.add_instance()).register().add_pod("elsewhere")]
    agent.start()
    cloud.imds.spot()

    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert [pod.name for pod in leaving if not pod.gone] == []
    assert [pod.name for pod in staying if not pod.untouched] == []
    for pod in leaving:
        assert pod.wait_evicted().body["deleteOptions"]["preconditions"]["uid"] == pod.uid
    assert [call for call in node.calls() if call.code >= 400 or call.verb == "delete"] == []


def test_reason_and_deadline_are_published_before_the_first_eviction(cloud, agent, node):
    """Whoever looks at the Node or the host as a pod gets its signal can learn why, and until when."""
    pod = node.add_pod("web", lingers=True)
    agent.start()
    deadline = iso(cloud.imds.spot())
    eviction = pod.wait_evicted()

    assert (agent.status()["notice"], agent.status()["deadline"]) == ("spot", deadline)
    assert agent.status_file.stat().st_mode & 0o004
    condition = agent.wait_for(node.condition)
    assert condition["status"] == "True" and "spot" in condition["reason"].lower()
    assert deadline in condition["message"]
    event = agent.wait_for(node.events)[0]
    assert event["involvedObject"]["kind"] == "Node" and deadline in event["message"]
    assert node.cordoned and EXCLUSION in node.marks
    for first in (("patch", "nodes"), ("patch", "nodes/status"), ("create", "events")):
        assert agent.wait_for(lambda: node.calls(*first))[0].received < eviction.received, first


@contextlib.contextmanager
def constant_writes_to(node):
    done = threading.Event()

    def write():
        for count in itertools.takewhile(lambda _: not done.wait(0.005), itertools.count()):
            node.patch(metadata={"annotations": {"counter": str(count)}})
    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def test_one_patch_cordons_and_marks_without_conflict(cloud, agent, node):
    """Something else writes to the Node all the time."""
    agent.start()
    with constant_writes_to(node):
        cloud.imds.spot()
        assert agent.wait_phase("drained")["outcome"] == "clean"

    [cordon] = [call for call in node.calls("patch", "nodes") if "unschedulable" in str(call.body)]
    assert cordon.code == 200 and MARK in str(cordon.body)
    assert node.cordoned and MARK in node.marks


def test_no_call_is_made_at_rest(agent, node):
    agent.start({"spot.interval": "100ms"})
    agent.wait_polls(count=20)
    calls = len(node.calls())
    agent.wait_polls(count=30)
    assert len(node.calls()) == calls
    assert not [call for call in node.calls() if call.writes or call.verb == "watch"]


@pytest.mark.parametrize("end", ["removed", "Succeeded", "Failed"])
def test_an_accepted_eviction_is_not_yet_a_gone_pod(cloud, agent, node, end):
    """The eviction answers 201 and the pod lingers."""
    pod = node.add_pod("slow", lingers=True)
    agent.start()
    cloud.imds.spot()
    pod.wait_evicted()
    agent.wait_for(lambda: pod.label in agent.waiting())
    holds(lambda: agent.status()["phase"] == "draining", 1)

    pod.finish() if end == "removed" else pod.set_phase(end)
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert len(pod.evictions()) == 1


def test_the_same_name_with_a_new_uid_is_another_pod(cloud, agent, node, front):
    """A StatefulSet's pod comes back on another node, and the agent never sees the old one go."""
    old = node.add_pod("db-0", owner="StatefulSet", lingers=True)
    agent.start()
    cloud.imds.spot()
    old.wait_evicted()
    agent.wait_for(lambda: front.watches)
    front.mute_watches()
    old.finish()
    new = node.add_pod("db-0", owner="StatefulSet", nodeName="another-node")
    front.end_watches(None)

    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert new.untouched


def test_a_pod_that_lands_after_the_cordon_is_evicted(cloud, agent, node):
    first = node.add_pod("first", lingers=True)
    agent.start()
    cloud.imds.spot()
    first.wait_evicted()

    late = node.add_pod("late", phase=None, lingers=True)
    late.wait_evicted()
    first.finish()
    agent.wait_for(lambda: agent.waiting() == [late.label])
    late.finish()
    assert agent.wait_phase("drained")["outcome"] == "clean"


def test_evictions_overlap_and_reuse_connections(cloud, agent, node, front):
    """A full node. Each eviction is held until another is in flight beside it."""
    pods = [node.add_pod(f"web-{number}", phase=None) for number in range(110)]
    evictions, overlapped = [], threading.Event()

    def hold(request):
        if "/eviction" in request.path:
            evictions.append(request)
            if sum(eviction.status is None for eviction in evictions) > 1:
                overlapped.set()
            overlapped.wait(5)
    front.intercept = hold
    agent.start()
    cloud.imds.spot()

    assert agent.wait_phase("drained", timeout=90)["outcome"] == "clean"
    assert all(pod.gone for pod in pods)
    assert overlapped.is_set()
    # How many are in flight follows the server's latency, so no lower count holds on a busy machine.
    assert front.connections < len(evictions)


def test_daemons_go_last_by_option(cloud, agent, node):
    """An application with a slow stop and a volume, and a DaemonSet pod that comes back once evicted."""
    volume, attachment = node.add_volume("data")
    app = node.add_pod("app", lingers=True, volumes=[volume])
    daemon = node.add_pod("csi-1", owner="DaemonSet", lingers=True)
    node.set_attached(attachment)
    agent.start({"kubernetes.daemonsets": True})
    cloud.imds.spot()

    app.wait_evicted()
    holds(lambda: daemon.untouched, 1)
    app.finish()
    holds(lambda: daemon.untouched, 1)
    node.set_attached()
    daemon.wait_evicted()
    replacement = node.add_pod("csi-2", owner="DaemonSet")
    daemon.finish()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert replacement.untouched


@pytest.mark.parametrize("priority", ["system-cluster-critical", "system-node-critical"])
def test_critical_pods_go_after_ordinary_ones(cloud, agent, node, priority):
    critical, app = node.add_pod("dns", priorityClassName=priority), node.add_pod("app", lingers=True)
    agent.start()
    cloud.imds.spot()
    app.wait_evicted()
    holds(lambda: critical.untouched, 1)

    app.finish()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert critical.evictions(201)


def test_volumes_of_evicted_pods_are_awaited(cloud, agent, node):
    """The pod is gone and its volume is still attached. The CSI daemon's own volume never detaches."""
    volume, attachment = node.add_volume("data")
    daemons_volume, daemons_attachment = node.add_volume("own")
    app = node.add_pod("app", volumes=[volume])
    daemon = node.add_pod("csi", owner="DaemonSet", volumes=[daemons_volume])
    node.set_attached(attachment, daemons_attachment)
    cloud.group.add_hook()
    agent.start()
    cloud.group.scale_in()

    agent.wait_for(lambda: app.gone)
    agent.wait_for(lambda: any(name.startswith("volume ") and attachment.split("^")[1] in name
                               for name in agent.waiting()))
    holds(lambda: not cloud.instance.action().result, 1.5)
    node.set_attached(daemons_attachment)
    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.status()["outcome"] == "clean" and daemon.untouched


def test_a_volume_that_never_detaches_is_given_up(cloud, agent, node):
    """The wait for volumes has a bound, and the outcome names the one that stayed."""
    volume, attachment = node.add_volume("data")
    node.add_pod("app", volumes=[volume])
    node.set_attached(attachment)
    agent.start()
    cloud.imds.spot(10)
    agent.wait_phase("drained")
    assert attachment.split("^")[1] in " ".join(agent.problems())


def test_eviction_delay_pauses_between_cordon_and_eviction(agent, node):
    """Load balancers need a moment to stop sending to a cordoned node."""
    pod = node.add_pod("web")
    agent.start({"kubernetes.eviction_delay": "3s"})
    began = time.time()
    agent.cli("drain")
    agent.wait_for(lambda: node.cordoned)
    assert pod.wait_evicted().received >= began + 3
