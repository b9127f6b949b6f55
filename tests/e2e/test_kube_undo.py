"""Resuming takes off the Node exactly what the agent put on it."""
import signal

import pytest

from harness.imds import REBALANCE
from harness.kube_node import EXCLUSION, MARK
from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-drain")

TAINT = "lastcall/draining"


def drain(agent):
    agent.cli("drain")
    return agent.wait_phase("drained")


def resume(agent):
    agent.cli("resume")
    agent.wait_phase("watching")


def test_resuming_removes_every_mark_and_a_new_drain_starts_afresh(agent, node):
    agent.start()
    for name in ("first", "second"):
        pod = node.add_pod(name)
        assert drain(agent)["outcome"] == "clean"
        assert pod.gone and node.cordoned and {MARK, EXCLUSION} <= set(node.marks)
        resume(agent)
        assert node.pristine


def test_an_operators_cordon_and_label_stay(agent, node):
    node.patch(spec={"unschedulable": True}, metadata={"labels": {EXCLUSION: "mine"}})
    drain(agent.start())
    resume(agent)
    assert node.cordoned and node.marks[EXCLUSION] == "mine" and MARK not in node.marks
    assert node.condition().get("status") != "True"


def test_a_cordon_that_an_operator_adds_after_start_up_stays(agent, node):
    agent.start().wait_polls()
    node.patch(spec={"unschedulable": True})
    drain(agent)
    resume(agent)
    assert node.cordoned


@pytest.mark.parametrize("taint", ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted",
                                   "aws-node-termination-handler/spot-itn"])
def test_the_cordon_stays_while_another_remover_wants_the_node(agent, node, taint):
    drain(agent.start())
    node.set_taint(taint)
    agent.cli("resume")
    holds(lambda: node.cordoned and taint in node.taints, 2)


@pytest.mark.full
def test_the_cordon_goes_once_the_other_remover_lets_go(agent, node):
    """The agent looks again each minute."""
    drain(agent.start())
    node.set_taint("ToBeDeletedByClusterAutoscaler")
    agent.cli("resume")
    holds(lambda: node.cordoned, 2)
    node.set_taint("ToBeDeletedByClusterAutoscaler", present=False)
    agent.wait_for(lambda: node.pristine, timeout=120)


def test_a_refused_taint_does_not_fail_the_cordon(agent, node):
    """A kubelet may not change taints."""
    pod = node.add_pod("web")
    assert drain(agent.start({"kubernetes.taint": True}))["outcome"] == "clean"
    assert node.cordoned and pod.gone and TAINT not in node.taints
    agent.wait_log("continuing without the taint")


def test_wider_credentials_set_the_taint_and_keep_the_others(agent, node):
    node.set_taint("dedicated")
    node.equip(agent, node.plane.kubeconfig(node.plane.admin))
    drain(agent.start({"kubernetes.taint": True, "kubernetes.node": node.name}))
    agent.wait_for(lambda: node.taints.get(TAINT) == "NoSchedule")
    assert "dedicated" in node.taints
    resume(agent)
    assert node.pristine and "dedicated" in node.taints


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_restart_in_mid_drain_still_knows_its_own_cordon(agent, node, how):
    """The restarted agent finds the Node cordoned, and a pod still leaving."""
    pod = node.add_pod("slow", lingers=True)
    agent.start().spawn("drain")
    pod.wait_evicted()
    agent.restart(how)
    agent.wait_for(lambda: pod.label in agent.waiting())
    pod.finish()
    assert agent.wait_phase("drained")["outcome"] == "clean"
    resume(agent)
    assert node.pristine


def test_undo_does_not_depend_on_the_journal(agent, node):
    """The journal is lost, and with it the manual drain. Only the mark says whose cordon this is."""
    drain(agent.start())
    agent.stop()
    agent.journal_file.unlink()
    agent.start()
    agent.wait_for(lambda: node.pristine)


@pytest.mark.parametrize("operator_cordoned", [False, True])
def test_a_maintenance_reboot_undoes_only_our_own_changes(cloud, agent, node, operator_cordoned):
    """The host drains ahead of a reboot, and afterwards the event still reads active."""
    node.patch(spec={"unschedulable": operator_cordoned})
    pod = node.add_pod("before")
    hooks = agent.hook_every_stage()
    cloud.imds.maintenance(600, "system-reboot")
    assert agent.start().wait_phase("drained")["notice"] == "maintenance"
    assert pod.gone and node.cordoned

    agent.reboot()
    hooks["resume"].wait()
    agent.wait_phase("watching")
    pod = node.add_pod("after")
    agent.restart()
    agent.wait_polls(count=3)
    assert node.cordoned == operator_cordoned and not {MARK, EXCLUSION} & set(node.marks)
    assert pod.untouched and len(hooks["drain"].runs) == 1


def test_distant_maintenance_leaves_the_node_alone(cloud, agent, node):
    cloud.imds.maintenance(14 * 86400)
    agent.start().wait_phase("warned")
    agent.wait_polls()
    assert node.pristine


def test_by_default_a_recommendation_does_not_cordon(cloud, agent, node):
    """Most recommendations lead to nothing."""
    cloud.imds.rebalance()
    agent.start().wait_phase("warned")
    agent.wait_polls(count=3)
    assert not node.cordoned


@pytest.mark.parametrize("action", ["cordon", "drain"])
def test_a_rebalance_cordon_expires_and_does_not_return(cloud, agent, node, action):
    """The recommendation stays, and nothing follows."""
    pod = node.add_pod("web")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": action, "rebalance.expire": "4s"})
    agent.wait_for(lambda: node.cordoned)
    agent.wait_phase("watching")
    assert node.pristine and pod.untouched == (action == "cordon")

    agent.restart()
    agent.wait_polls(REBALANCE)
    assert node.pristine and agent.status()["phase"] == "watching"
