"""Doctor's dry runs on a real API server."""
import pytest

from harness.doctor import examine
from harness.kube_front import status

pytest_plugins = ["harness.kube", "harness.doctor"]
pytestmark = [pytest.mark.xdist_group("kube-drain"), pytest.mark.usefixtures("group")]

KUBERNETES_IDS = ["kubernetes", "pod-grace", "pod-budget"]


def test_the_kubelets_rights_suffice_and_nothing_changes(agent, node):
    pod = node.add_pod("web")
    node.add_pod("logs", owner="DaemonSet", grace=600)
    checks = examine(agent)
    assert [checks(id)["level"] for id in KUBERNETES_IDS] == ["ok"] * 3
    assert node.name in checks("kubernetes")["message"]
    assert node.calls("patch", "nodes") and node.calls("create", "pods/eviction")
    assert node.pristine and pod.untouched and not [call for call in node.calls() if call.writes]


def test_pods_that_cannot_leave_in_two_minutes_are_named(agent, node):
    fits, slow, guarded = node.add_pod("fits", grace=110), node.add_pod("slow", grace=111), node.add_pod("db")
    node.add_budget(guarded)
    checks = examine(agent)
    assert [checks(id)["level"] for id in KUBERNETES_IDS] == ["ok", "warn", "warn"]
    for id, named in (("pod-grace", slow), ("pod-budget", guarded)):
        assert [pod for pod in (fits, slow, guarded) if pod.label in checks(id)["message"]] == [named]
    assert "keep-one" in checks("pod-budget")["message"]
    assert slow.untouched and guarded.untouched


def test_a_user_without_rights_fails(agent, node, plane):
    node.equip(agent, plane.kubeconfig(plane.authority.issue("/CN=visitor")))
    agent.configure({"kubernetes.node": node.name})
    check = examine(agent)("kubernetes")
    assert check["level"] == "fail" and "visitor" in check["message"]


def test_a_node_that_is_not_registered_is_not_passed(agent, make_node):
    node = make_node()
    node.equip(agent)
    check = examine(agent)("kubernetes")
    assert check["level"] in ("warn", "fail") and node.name in check["message"]


def test_a_termination_handler_that_runs_as_a_pod(agent, node):
    pod = node.add_pod("aws-node-termination-handler-x7k2p", owner="DaemonSet")
    found = [check for check in examine(agent) if check["id"] == "other-handler"]
    assert {check["level"] for check in found} == {"warn"} and pod.label in found[-1]["message"]


@pytest.mark.parametrize("id, level, refused", [
    ("kubernetes-watch", "warn", lambda request: "watch=true" in request.path),
    ("kubernetes-force", "fail", lambda request: request.method == "DELETE")], ids=["watch", "delete"])
def test_a_right_that_a_drain_needs_later_is_tried_too(agent, node, front, id, level, refused):
    node.add_pod("web")
    front.intercept = lambda request: refused(request) and status(403, "not for you")
    check = examine(agent)(id)
    assert check["level"] == level and "not for you" in check["message"]


def test_a_taint_that_the_kubelet_may_not_set_is_found(agent, node):
    agent.configure({"kubernetes.taint": True})
    assert examine(agent)("kubernetes-taint")["level"] == "fail" and node.pristine


def test_a_node_that_is_already_cordoned_is_still_tried(agent, node, front):
    agent.start().cli("drain")
    agent.stop()
    front.intercept = lambda request: request.method == "PATCH" and status(403, "no patch for you")
    check = examine(agent)("kubernetes")
    assert check["level"] == "fail" and "no patch for you" in check["message"]


def test_an_eviction_that_fails_is_not_blamed_on_a_budget(agent, node, front):
    node.add_pod("web")
    front.intercept = lambda request: "/eviction" in request.path and status(503, "etcd is away")
    blamed = [check["id"] for check in examine(agent) if "etcd is away" in check["message"]]
    assert blamed == ["kubernetes"]
