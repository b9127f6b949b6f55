"""An API server, or its admission webhooks, that are slow, overloaded or only half working."""
import threading

import pytest

from harness.kube_admission import Admission, hang, patched
from harness.kube_front import status
from harness.measure import peak_memory
from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-slow")

WRITES = ["nodes", "nodes/status", "events", "pods/eviction"]


def is_watch(request):
    return "watch=true" in request.path


def lists(front):
    return [request for request in front.requests if "/pods?" in request.path and not is_watch(request)]


@pytest.mark.parametrize("seconds", [7, pytest.param(30, marks=pytest.mark.full)])
def test_writes_get_through_an_admission_webhook_that_hangs_and_fails_open(cloud, agent, node, seconds):
    pods = [node.add_pod(f"web-{number}") for number in range(3)]
    with Admission(node, WRITES, hang, timeout=seconds):
        agent.start()
        cloud.imds.spot()
        assert agent.wait_phase("drained", timeout=100)["outcome"] == "clean"
    assert node.cordoned and all(pod.gone for pod in pods)
    assert pods[0].wait_evicted().received < node.calls("patch", "nodes")[0].answered


def test_a_server_that_takes_six_seconds_for_every_call_is_drained(cloud, agent, node, front):
    pod = node.add_pod("web")
    agent.start().wait_for(lambda: node.calls("get", "nodes"))
    front.latency = 6
    cloud.imds.spot()
    assert agent.wait_phase("drained", timeout=100)["outcome"] == "clean"
    assert node.cordoned and pod.gone


def test_an_event_that_hangs_does_not_hold_up_the_outcome(cloud, agent, node):
    node.add_pod("web")
    with Admission(node, ["events"], hang, timeout=30):
        agent.start()
        cloud.imds.spot()
        agent.wait_status(phase="drained", outcome="clean")
        assert not node.events() and "without the Event" not in agent.log()


def test_a_node_that_cannot_be_read_does_not_hold_up_evictions(cloud, agent, node, front):
    pod = node.add_pod("web")
    agent.start().wait_for(
        lambda: [request for request in front.requests if "/nodes/" in request.path and request.status])
    agent.wait_polls()
    front.intercept = lambda request: "/nodes/" in request.path and status(500, "etcd is slow")
    cloud.imds.spot()
    pod.wait_evicted()


def test_on_a_slow_server_each_blocked_pod_is_told_with_a_grace_that_ends_in_time(cloud, agent, node, front):
    pods = [node.add_pod(f"db-{number}", grace=600, lingers=True, labels={"app": "db"})
            for number in range(60)]
    node.add_budget(pods[0], count=len(pods))
    agent.start().wait_for(lambda: node.calls("get", "nodes"))
    front.latency = 3
    deadline = cloud.imds.spot(40)
    agent.wait_phase("drained", timeout=60)
    deletions = node.calls("delete", "pods")
    assert {call.name for call in deletions} == {pod.name for pod in pods}
    assert max(call.answered + call.body["gracePeriodSeconds"] for call in deletions) < deadline


def test_where_the_watch_is_forbidden_pods_are_listed_until_they_are_gone(cloud, agent, node, front):
    front.intercept = lambda request: is_watch(request) and status(403, "watch is forbidden", "Forbidden")
    pod = node.add_pod("slow", grace=300, lingers=True)
    cloud.group.add_hook()
    agent.start()
    cloud.group.scale_in()
    pod.wait_evicted()
    agent.wait_for(lambda: len(lists(front)) >= 5 or cloud.instance.action().result)
    assert not cloud.instance.action().result
    pod.finish()
    agent.wait_status(phase="released", outcome="clean")


def test_a_watch_that_keeps_failing_is_tried_less_and_less_often(cloud, agent, node, front):
    front.intercept = lambda request: is_watch(request) and status(500, "no watch")
    node.add_pod("slow", lingers=True)
    agent.start()
    cloud.imds.spot()
    agent.wait_for(lambda: lists(front))
    holds(lambda: len(lists(front)) <= 10, 6)


def overloaded(request):
    return "/eviction" in request.path and status(429, "too many requests", "TooManyRequests", retry_after=30)


def test_retry_after_is_obeyed(agent, node, front):
    front.intercept = overloaded
    pods = [node.add_pod(f"web-{number}") for number in range(3)]
    agent.start().spawn("drain")

    def evictions():
        return sum("/eviction" in request.path for request in front.requests)
    agent.wait_for(lambda: evictions() >= len(pods))
    holds(lambda: evictions() == len(pods), 7)


def test_a_hard_deadline_cuts_retry_after_short(cloud, agent, node, front):
    refusals = [True]
    front.intercept = lambda request: (
        overloaded(request) and refusals and refusals.pop() and overloaded(request))
    pod = node.add_pod("web", grace=2)
    agent.start({"kubernetes.force": False})
    cloud.imds.spot(16)
    assert agent.wait_phase("drained")["outcome"] == "clean" and pod.gone


@pytest.mark.parametrize("count", [16, pytest.param(56, marks=pytest.mark.full)])
def test_memory_follows_the_count_of_pods_and_not_their_size(cloud, agent, node, count):
    """Each pod is 1.25 MB."""
    container = {"name": "main", "image": "none", "env": [{"name": "BIG", "value": "x" * 1_250_000}]}
    pods = [node.add_pod(f"big-{number}", phase=None, lingers=True, containers=[container])
            for number in range(count)]
    agent.env["ASAN_OPTIONS"] = agent.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    agent.start({"kubernetes.eviction_delay": "1h"}).wait_for(lambda: node.calls("get", "nodes"))
    agent.wait_polls()
    before = peak_memory(agent)
    agent.spawn("drain")
    agent.wait_for(lambda: len(agent.waiting()) == count)
    assert peak_memory(agent) - before < 10 * 2**20
    agent.spawn("drain", "--within", "20s")
    agent.wait_for(lambda: len(node.calls("create", "pods/eviction")) >= count, timeout=120)
    for pod in pods:
        pod.finish()


def test_an_empty_list_from_a_cache_that_is_behind_is_not_believed(cloud, agent, node, front):
    """The watch that would correct it is slow."""
    pod, over = node.add_pod("web"), threading.Event()
    stale = {"kind": "PodList", "metadata": {"resourceVersion": "1"}, "items": []}
    front.intercept = lambda request: "resourceVersion=0" in request.path and stale or (
        "resourceVersion=1&" in request.path and over.wait(60) and None)
    agent.start()
    cloud.imds.spot()
    agent.wait_phase("drained")
    over.set()
    assert pod.gone


def test_a_cordon_that_a_webhook_takes_out_of_the_write_is_no_cordon(cloud, agent, node):
    def keep_schedulable(asked):
        cordons = asked["object"]["spec"].get("unschedulable")
        return cordons and patched({"op": "remove", "path": "/spec/unschedulable"})
    with Admission(node, ["nodes"], keep_schedulable):
        agent.start()
        cloud.imds.spot(10)
        assert agent.wait_phase("drained")["outcome"] == "incomplete"
    assert "still schedulable" in agent.problems()["kubernetes"]["cause"]


def test_an_eviction_that_a_webhook_turns_into_a_dry_run_is_followed_by_force(cloud, agent, node):
    """It is answered 201, and nothing happens."""
    pod = node.add_pod("web", grace=2)
    with Admission(node, ["pods/eviction"],
                   lambda asked: patched({"op": "add", "path": "/deleteOptions/dryRun", "value": ["All"]})):
        agent.start()
        cloud.imds.spot(20)
        assert agent.wait_phase("drained")["outcome"] == "forced"
    assert pod.gone


def test_a_moment_of_403_does_not_release_the_hook_over_running_pods(cloud, agent, node, front):
    """An API server that has just started refuses everything until it has loaded its rules."""
    pod = node.add_pod("web")
    cloud.group.add_hook()
    agent.start().wait_for(lambda: node.calls("get", "nodes"))
    refusals = [status(403, "not yet", "Forbidden")] * 3
    front.intercept = lambda request: refusals and refusals.pop()
    cloud.group.scale_in()
    agent.wait_status(phase="released", outcome="clean")
    assert pod.gone
