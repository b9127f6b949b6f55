"""What others do to the Node and its pods in a drain, and after it."""
import time

import pytest

from harness.imds import iso
from harness.kube_front import status
from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-changes")


def drain_within_a_moment(agent):
    agent.start().cli("drain", "--within", "3s", expect=None)
    passed = time.time() + 3
    agent.wait_for(lambda: time.time() > passed)


def test_a_manual_deadline_that_has_passed_hurries_no_later_pod(agent, node):
    drain_within_a_moment(agent)
    free = node.add_pod("free", grace=300, lingers=True, phase=None)
    free.wait_evicted()
    assert free.grace == 300

    held = node.add_pod("held", grace=300, nodeName=None)
    node.add_budget(held)
    held.bind()
    agent.wait_for(lambda: held.evictions(429))
    holds(lambda: held.untouched, 2)


def test_a_spot_notice_after_a_manual_deadline_has_its_whole_window(cloud, agent):
    last = agent.hook("post-drain")
    drain_within_a_moment(agent)
    deadline = cloud.imds.spot()
    told = last.wait(2).env
    assert (told["LASTCALL_NOTICE"], told["LASTCALL_DEADLINE"]) == ("spot", iso(deadline))
    assert int(told["LASTCALL_SECONDS_LEFT"]) > 60


def test_a_replacement_that_bypasses_the_cordon_is_left_alone_and_named(agent, node):
    node.add_pinned_replicas("pinned", 2)
    agent.start().spawn("drain")
    agent.wait_for(lambda: sum("left alone" in each["cause"] for each in agent.problems().values()) == 2)
    assert agent.wait_phase("drained")["outcome"] == "clean"
    holds(lambda: len(node.calls("create", "pods/eviction")) == 2, 2)


def test_a_pod_that_a_scheduler_placed_late_is_evicted_though_its_sibling_was(cloud, agent, node):
    """The scheduler had not seen the cordon yet."""
    first = node.add_pod("web-1", lingers=True)
    agent.start()
    cloud.imds.spot()
    first.wait_evicted()
    late = node.add_pod("web-2", nodeName=None, phase=None)
    late.bind()
    late.wait_evicted()


def test_a_budget_that_waits_for_a_critical_pod_does_not_wait_for_ever(agent, node):
    storage = node.add_pod("storage")
    critical = node.add_pod("csi", priorityClassName="system-cluster-critical")
    budget = node.add_budget(storage)
    agent.start().spawn("drain")
    critical.wait_evicted()
    node.api.delete(budget)
    assert agent.wait_phase("drained")["outcome"] == "clean"


@pytest.mark.parametrize("notice", ["spot", "scale-in"])
def test_a_node_that_is_going_away_is_cordoned_again(cloud, agent, node, notice):
    agent.start()
    cloud.imds.spot() if notice == "spot" else cloud.group.scale_in()
    agent.wait_phase("drained")
    node.patch(spec={"unschedulable": None})
    agent.wait_for(lambda: node.cordoned)
    agent.wait_for(lambda: "uncordoned" in str(agent.problems()))


@pytest.mark.parametrize("notice", ["manual", "rebalance"])
def test_on_a_host_that_is_staying_an_uncordon_is_only_named(cloud, agent, node, notice):
    agent.start({"rebalance.action": "cordon"})
    agent.cli("drain") if notice == "manual" else cloud.imds.rebalance()
    agent.wait_for(lambda: node.cordoned and node.events())
    agent.wait_polls(count=4)
    node.patch(spec={"unschedulable": None})
    agent.wait_for(lambda: "uncordoned" in str(agent.status()["warnings"]))
    agent.restart()
    agent.wait_for(lambda: "uncordoned" in str(agent.json("status")))
    assert not node.cordoned
    agent.wait_for(lambda: agent.json("status")["phase"] != "draining")


def test_pods_are_still_waited_for_once_their_node_is_deleted(cloud, agent, node, front):
    pod = node.add_pod("slow", lingers=True)
    cloud.group.add_hook()
    agent.start()
    cloud.group.scale_in()
    pod.wait_evicted()
    agent.wait_for(lambda: front.watches)
    node.api.delete(node.path)
    front.end_watches(None)
    agent.wait_for(lambda: 404 in [request.status for request in front.requests])
    holds(lambda: not cloud.instance.action().result, 3)
    pod.finish()
    assert cloud.instance.wait_result() == "CONTINUE"


def test_the_volume_of_a_pod_that_lands_late_is_waited_for(cloud, agent, node):
    first = node.add_pod("first", lingers=True)
    agent.start()
    cloud.imds.spot()
    first.wait_evicted()
    volume, attachment = node.add_volume("data")
    node.set_attached(attachment)
    late = node.add_pod("late", phase=None, lingers=True, volumes=[volume])
    agent.wait_for(lambda: any(name.startswith("volume vol-") for name in agent.waiting()))
    first.finish(), late.finish(), node.set_attached()
    assert agent.wait_phase("drained")["outcome"] == "clean"


def test_karpenters_duration_protects_a_pod_for_that_long_from_its_start(agent, node):
    def started(name, ago):
        pod = node.add_pod(name, annotations={"karpenter.sh/do-not-disrupt": "30m"})
        node.api.patch(pod.path + "/status", {"status": {"startTime": iso(time.time() - ago)}})
        return pod
    began = time.time()
    young, nearly, old = started("young", 60), started("nearly", 1800 - 8), started("old", 3600)
    agent.start().spawn("drain")
    old.wait_evicted()
    assert nearly.wait_evicted().received >= began + 7 and young.untouched


@pytest.mark.parametrize("missing, cause", [("kubeconfig", "does not exist"), ("Node", "no Node")])
def test_an_explicit_true_fails_loudly_with_the_real_cause(cloud, agent, make_node, missing, cause):
    node = make_node()
    path = node.equip(agent)
    if missing == "kubeconfig":
        path.unlink()
    cloud.imds.spot()
    agent.start({"kubernetes.enabled": True, "kubernetes.node": node.name})
    assert agent.wait_phase("drained")["outcome"] == "incomplete"
    assert cause in agent.problems()["kubernetes"]["cause"]


def test_a_node_that_cannot_be_read_at_the_launch_timeout_is_not_abandoned(cloud, agent, node, front):
    """It runs a pod, and a launch hook never passes."""
    node.add_pod("web")
    cloud.group.add_launch_hook()
    cloud.group.launch()
    probe = agent.hook("launch", "exit 1")
    agent.start({"launch.timeout": "8s"})
    probe.wait()
    front.intercept = lambda request: "/nodes/" in request.path and status(500, "etcd is slow")
    assert cloud.instance.wait_result("lastcall-launch") == "CONTINUE"


def test_a_host_whose_node_was_never_seen_has_no_work(cloud, agent, node, front):
    front.intercept = lambda request: status(500, "etcd is away")
    cloud.group.add_launch_hook()
    cloud.group.launch()
    agent.start({"launch.timeout": "2s"})
    assert cloud.instance.wait_result("lastcall-launch") == "ABANDON"


def test_a_404_from_a_proxy_does_not_mean_that_there_is_no_node(cloud, agent, node, front):
    pod = node.add_pod("web")
    front.intercept = lambda request: "/nodes/" in request.path and {"code": 404}
    cloud.imds.spot()
    agent.start({"kubernetes.node": node.name}).wait_phase("draining")
    holds(lambda: agent.status()["phase"] == "draining", 2)
    front.intercept = lambda request: None
    pod.wait_evicted()


def test_a_drain_after_a_cordon_that_was_lifted_cordons_again(cloud, agent, node):
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "cordon"}).wait_for(lambda: node.cordoned and node.events())
    node.patch(spec={"unschedulable": None})
    agent.spawn("drain")
    agent.wait_for(lambda: node.cordoned, timeout=15)


@pytest.mark.parametrize("notice", ["spot", "manual first"])
def test_pods_that_land_while_the_cordon_is_off_are_all_moved(cloud, agent, node, front, notice):
    first = node.add_pod("web-0", lingers=True)
    agent.start()
    cloud.imds.spot() if notice == "spot" else agent.spawn("drain")
    first.wait_evicted()
    front.intercept = lambda request: request.method == "PATCH" and status(500, "etcd is slow")
    node.patch(spec={"unschedulable": None})
    agent.wait_log("uncordoned")
    late = [node.add_pod(f"web-{number}", nodeName=None, phase=None, lingers=True) for number in range(1, 14)]
    for pod in late:
        pod.bind()
    if notice != "spot":
        agent.wait_log("left alone")
        cloud.imds.spot()
    front.intercept = lambda request: None
    agent.wait_for(lambda: not any(pod.untouched for pod in late), timeout=20)


def test_the_wait_for_volumes_obeys_retry_after(cloud, agent, node, front):
    volume, attachment = node.add_volume("data")
    app = node.add_pod("app", volumes=[volume])
    node.set_attached(attachment)
    agent.start()
    cloud.imds.spot(600)
    agent.wait_for(lambda: app.gone and front.watches)
    front.intercept = lambda request: "/nodes/" in request.path and status(429, "busy", retry_after=20)
    holds(lambda: sum(request.status == 429 for request in front.requests) <= 2, 5)
