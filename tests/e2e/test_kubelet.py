"""The installed service beside a real kubelet, with nothing configured."""
import time

import pytest

from harness.kube_kubelet import install_kubelet, run_pod
from harness.waiting import wait_for

pytest_plugins = ["harness.kube", "harness.container_host"]
pytestmark = [pytest.mark.full, pytest.mark.xdist_group("kube-drain")]

# Notes its SIGTERM, and then each moment that it lives on.
STUBBORN = """
trap 'date +%s >/var/log/signalled' TERM
while :; do date +%s >>/var/log/alive; sleep 0.2; done
"""


def test_a_container_under_a_budget_gets_sigterm_and_its_whole_grace(cloud, host, make_node):
    """A two-minute Spot notice, a budget that allows nothing, and a container that uses all of its 30 s."""
    node = make_node()
    install_kubelet(host.container, node)
    host.boot("kubelet.service")
    held = run_pod(node, "held", STUBBORN, grace=30)
    free = run_pod(node, "free", "trap exit TERM; while :; do sleep 0.2; done")
    node.add_budget(held)
    wait_for(lambda: host.container.read("/var/log/alive"))
    deadline = cloud.imds.spot(120)

    wait_for(lambda: free.gone)
    wait_for(lambda: held.gone, timeout=deadline - time.time())
    signalled = int(host.container.read("/var/log/signalled"))
    last_alive = int(host.container.read("/var/log/alive").split()[-1])
    assert signalled >= deadline - 60, "the budget has the first half of the window"
    assert last_alive - signalled >= 29 and last_alive < deadline
    assert held.wait_deleted().body["gracePeriodSeconds"] == 30
    host.wait_phase("drained")
    assert [problem["name"] for problem in host.status()["problems"]] == [held.label]
