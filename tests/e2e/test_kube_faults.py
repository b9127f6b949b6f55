"""A kubeconfig, Node or API server that is missing, wrong or failing."""
import json
import threading

import pytest

from harness.kube_front import status

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-client")

DAMAGE = {
    "missing": (lambda path: path.unlink(), "not exist"),
    "empty": (lambda path: path.write_text(""), "has no context"),
    "cut short": (lambda path: path.write_text(path.read_text().partition("users:")[0]), "user"),
    "not YAML": (lambda path: path.write_bytes(b'{"clusters": [{"na\xff\x00'), "half-written"),
    "unsafe": (lambda path: path.chmod(0o666), "writ"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_kubeconfig_is_named_and_tried_again_and_stops_nothing_else(cloud, agent, node, damage):
    spoil, cause = DAMAGE[damage]
    path, pod, hook = node.equip(agent), node.add_pod("web"), agent.hook("drain", blocking=True)
    spoil(path)
    agent.start()
    cloud.imds.spot()
    hook.wait()
    agent.wait_for(lambda: any(str(path) in line and cause in line.lower()
                               for line in agent.log().splitlines()))
    assert not node.calls()

    node.equip(agent)
    pod.wait_evicted()
    hook.release()
    assert agent.wait_phase("drained")["outcome"] == "clean"


def test_a_kubeconfig_and_node_that_appear_after_start_up_are_normal(cloud, agent, make_node):
    node = make_node()
    node.equip(agent).unlink()
    agent.start().wait_polls()
    node.equip(agent)
    pod = node.register().add_pod("web")
    cloud.imds.spot()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert pod.gone and node.cordoned


@pytest.mark.parametrize("missing", ["Node", "kubeconfig"])
def test_a_host_that_never_joined_has_nothing_to_drain(cloud, agent, make_node, missing):
    """Its hooks run and its lifecycle hook is completed, with no wait for the deadline."""
    path = make_node().equip(agent)
    if missing == "kubeconfig":
        path.unlink()
    agent.hook_every_stage()
    cloud.group.add_hook()
    agent.start({"autoscaling.on_failure": "abandon"})
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert {"pre-drain", "drain", "post-drain"} <= set(agent.stages_run())


def test_an_unreachable_api_server_is_retried_until_the_deadline(cloud, agent, node, front):
    """Pods may well be running, so this is no clean drain; but the hook is not held for ever."""
    front.intercept = lambda request: status(503, "etcd is away")
    cloud.group.add_hook(timeout=6)
    agent.start({"scale_in.timeout": "10s"})
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.status()["outcome"] == "incomplete"
    assert "etcd is away" in agent.problems()["kubernetes"]["cause"]
    assert 3 <= len(front.requests) <= 200 and cloud.instance.action().heartbeats


@pytest.mark.parametrize("provider_id", ["", "k3s://node-1", "aws:////i-0abc0000000000001"])
def test_the_name_comes_from_the_identity(cloud, agent, make_node, provider_id):
    """The Node's name is not the host's, nor its label, and its providerID names no other instance."""
    node = make_node()
    node.provider_id = provider_id
    node.register().equip(agent)
    agent.start().cli("drain")
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert node.cordoned


def test_nothing_is_written_to_another_instances_node(cloud, agent, make_node):
    """A kubeconfig that was baked into the image."""
    other = cloud.add_instance()
    node = make_node(other).register()
    node.equip(agent)
    pod, hook = node.add_pod("web", grace=1), agent.hook("post-drain")
    agent.start()
    cloud.imds.spot(8)
    assert agent.wait_phase("drained")["outcome"] == "incomplete"
    assert other.id in agent.problems()["kubernetes"]["cause"] and hook.runs
    assert pod.untouched and not [call for call in node.calls() if call.writes]


def test_an_api_server_that_restarts_in_mid_drain_loses_nothing(cloud, agent, node, plane):
    """While it is away one pod goes, one arrives and a budget is lifted."""
    server = plane.add_server()
    node.equip(agent, node.kubeconfig(url=server.url))
    leaving, held = node.add_pod("leaving", lingers=True), node.add_pod("held")
    budget = node.add_budget(held)
    agent.start()
    cloud.imds.spot(600)
    agent.wait_for(lambda: leaving.evictions(201) and held.evictions(429))

    server.kill()
    leaving.finish()
    late = node.add_pod("late")
    node.api.delete(budget)
    server.start()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert held.gone and late.gone
    server.kill()


def test_a_404_for_a_pod_that_is_still_there_is_not_believed(cloud, agent, node, front):
    """An API server that has just started answers so, until its cache of pods is filled."""
    refusals = [status(404, 'pods "web" not found', "NotFound")]
    front.intercept = lambda request: "/eviction" in request.path and refusals and refusals.pop()
    pod = node.add_pod("web")
    agent.start()
    cloud.imds.spot()
    pod.wait_evicted()
    assert agent.wait_phase("drained")["outcome"] == "clean" and not refusals


def error_event(code, message, reason):
    return json.dumps({"type": "ERROR", "object": status(code, message, reason)}).encode() + b"\n"


@pytest.mark.parametrize("ending", [
    pytest.param(b"", id="closed"), pytest.param(None, id="dropped"),
    pytest.param(b'{"type": "MODIFIED", "object": {"meta', id="cut short"),
    pytest.param(b"<html>\n", id="not JSON"),
    pytest.param(error_event(410, "too old resource version", "Expired"), id="expired"),
    pytest.param(error_event(504, "Too large resource version", "Timeout"), id="timed out")])
def test_a_broken_watch_loses_nothing(cloud, agent, node, front, ending):
    """One pod goes and one arrives, and the watch ends before it has told of either."""
    first = node.add_pod("first", lingers=True)
    agent.start()
    cloud.imds.spot()
    first.wait_evicted()
    agent.wait_for(lambda: front.watches)

    front.mute_watches()
    late = node.add_pod("late")
    first.finish()
    front.end_watches(ending)
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert late.gone


def test_a_failing_cordon_does_not_hold_up_evictions(cloud, agent, node, front):
    front.intercept = lambda request: request.method == "PATCH" and status(500, "the webhook is down")
    pod = node.add_pod("web", lingers=True)
    agent.start()
    cloud.imds.spot()
    pod.wait_evicted()

    front.intercept = lambda request: None
    agent.wait_for(lambda: node.cordoned)
    pod.finish()
    assert agent.wait_phase("drained")["outcome"] == "clean"


def test_a_servers_message_stays_text(cloud, agent, node, front):
    """An admission webhook's refusal holds quotes, braces, a line break and a terminal escape."""
    message = 'no {0} %s "quoted" \\ \u00e9\n<3>forged line \x1b[2J end'
    front.intercept = lambda request: "/eviction" in request.path and status(429, message)
    pod = node.add_pod("web.with-dots.0")
    agent.start()
    cloud.imds.spot()

    agent.wait_for(lambda: any('no {0} %s "quoted" \\ \u00e9' in (item["reason"] or "")
                               for item in agent.status()["waiting"]))
    for text in (agent.log(), agent.cli("status", expect=None).stdout):
        assert "\x1b" not in text and "\n<3>forged" not in text
    front.intercept = lambda request: None
    pod.wait_evicted()


def test_a_configured_name_that_would_change_the_url_is_refused(agent, node):
    agent.configure({"kubernetes.node": f"x/../{node.name}?watch=1"})
    assert "kubernetes.node" in agent.cli("config", expect=2).stderr


def test_an_api_server_that_hangs_delays_neither_hooks_nor_heartbeats(cloud, agent, node, front):
    over, hook = threading.Event(), agent.hook("drain")
    front.intercept = lambda request: over.wait(60) and status(500, "late")
    cloud.group.add_hook(timeout=6)
    agent.start({"scale_in.timeout": "12s"})
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    over.set()
    assert list(agent.problems()) == ["kubernetes"] and agent.status()["outcome"] == "incomplete"
    assert hook.runs[0].started < cloud.instance.action().heartbeats[-1]
