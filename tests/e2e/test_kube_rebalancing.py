"""The launch gate on a Kubernetes node, and Capacity Rebalancing from end to end."""
import time

import pytest

from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-deadline")

LAUNCH = "lastcall-launch"


def wait_heartbeat(agent):
    """Waits for one more, by which time the gate has looked at the host again."""
    action = agent.instance.action(LAUNCH)
    seen = len(action.heartbeats)
    agent.wait_for(lambda: len(action.heartbeats) > seen or action.result)
    assert not action.result


def test_the_gate_holds_until_the_node_is_ready(cloud, agent, make_node):
    """First there is no kubeconfig, then no Node, then a Node that is not Ready."""
    node = make_node()
    node.equip(agent).unlink()
    cloud.group.add_launch_hook(timeout=6)
    cloud.group.launch()
    agent.start().wait_phase("launching")
    for step in (lambda: node.equip(agent), lambda: node.register(ready=False)):
        wait_heartbeat(agent)
        step()
    agent.wait_for(lambda: "ready" in str(agent.status()["waiting"]).lower())
    wait_heartbeat(agent)
    agent.wait_for(lambda: "kubernetes" in agent.waiting() and "ready" in agent.log().lower())

    node.set_ready()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"
    agent.wait_phase("watching")
    assert node.pristine


@pytest.mark.parametrize("owner, result", [("DaemonSet", "ABANDON"), ("ReplicaSet", "CONTINUE")])
def test_a_node_that_is_never_ready_is_abandoned_unless_it_has_work(cloud, agent, node, owner, result):
    """The gate's time runs out."""
    node.set_ready(False)
    node.add_pod("pod", owner=owner)
    cloud.group.add_launch_hook()
    cloud.group.launch()
    agent.start({"launch.timeout": "4s"})
    assert cloud.instance.wait_result(LAUNCH) == result


def test_a_host_bound_for_a_warm_pool_needs_no_node(cloud, agent, make_node):
    make_node().equip(agent)
    cloud.group.add_launch_hook()
    cloud.group.launch(target="Warmed:Stopped")
    agent.start()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


@pytest.fixture
def replacement(cloud, agent, node, make_agent, make_node):
    """`agent` has had a recommendation, and the group has launched this agent and Node, not yet Ready."""
    cloud.group.add_hook(timeout=6)
    cloud.group.add_launch_hook(timeout=6)
    cloud.imds.rebalance()
    agent.start().wait_phase("warned")

    instance = cloud.add_instance()
    cloud.group.launch(instance, replaces=cloud.instance)
    new_agent, new_node = make_agent(instance), make_node(instance).register(ready=False)
    new_node.equip(new_agent)
    new_agent.start().wait_phase("launching")
    return new_agent, new_node


def test_no_pod_leaves_before_the_replacement_is_ready(cloud, agent, node, replacement):
    """Recommendation, launch, Ready, scale-in, and an unhurried drain under heartbeats."""
    new_agent, new_node = replacement
    pod = node.add_pod("web", grace=600, lingers=True)
    wait_heartbeat(new_agent)
    holds(lambda: pod.untouched and not node.cordoned, 2)

    ready = time.time()
    new_node.set_ready()
    assert new_agent.instance.wait_result(LAUNCH) == "CONTINUE"
    assert pod.wait_evicted().received > ready and pod.grace > 500
    agent.wait_for(lambda: cloud.instance.action().heartbeats)
    pod.finish()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.wait_phase("released")["outcome"] == "clean"
    assert new_node.pristine and new_agent.status()["phase"] == "watching"


def test_a_spot_notice_takes_over_in_mid_sequence(cloud, agent, node, replacement):
    """The old host does not wait for its replacement, and still releases the later scale-in."""
    new_agent, new_node = replacement
    pod, episode = node.add_pod("web"), agent.status()["episode"]
    cloud.imds.spot()
    drained = agent.wait_phase("drained")
    assert (drained["notice"], drained["outcome"], drained["episode"]) == ("spot", "clean", episode)
    assert pod.gone and new_agent.status()["phase"] == "launching"

    new_node.set_ready()
    assert cloud.instance.wait_result() == "CONTINUE"
