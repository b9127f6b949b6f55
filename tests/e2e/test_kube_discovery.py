"""With nothing configured, the installed service finds each distribution's kubelet."""
import pytest
import yaml

from harness.waiting import wait_for

pytest_plugins = ["harness.kube", "harness.container_host"]
pytestmark = pytest.mark.xdist_group("kube-host")


@pytest.mark.parametrize("unit, kubeconfig", [
    ("kubelet", "/var/lib/kubelet/kubeconfig"),
    ("kubelet", "/etc/kubernetes/kubelet.conf"),
    ("k3s-agent", "/var/lib/rancher/k3s/agent/kubelet.kubeconfig"),
    ("rke2-agent", "/var/lib/rancher/rke2/agent/kubelet.kubeconfig")],
    ids=["eks-kops", "kubeadm", "k3s", "rke2"])
def test_the_kubelets_kubeconfig_is_found_though_it_appears_late(cloud, host, make_node, unit, kubeconfig):
    host.unit(f"{unit}.service")
    host.boot()
    node = make_node().register()
    pod = node.add_pod("web")
    host.container.write(kubeconfig, yaml.safe_dump(node.inline_kubeconfig()), 0o600)
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert pod.gone and node.cordoned


def test_a_kubelet_that_is_installed_during_a_drain_is_drained(cloud, host, make_node):
    host.boot()
    cloud.imds.spot()
    host.wait_phase("drained")
    node = make_node().register()
    pod = node.add_pod("web")
    host.unit("kubelet.service")
    host.container.write("/var/lib/kubelet/kubeconfig", yaml.safe_dump(node.inline_kubeconfig()), 0o600)
    wait_for(lambda: node.cordoned and pod.gone)


@pytest.mark.parametrize("action, command, drains", [
    (None, "poweroff", False), ("drain", "poweroff", True), ("drain", "reboot", False)])
def test_by_option_a_power_off_drains_politely(host, make_node, action, command, drains):
    """No metadata notice comes. A reboot never drains, and the next boot takes the cordon off."""
    node = make_node().register()
    pod = node.add_pod("web")
    host.unit("kubelet.service")
    host.container.write("/var/lib/kubelet/kubeconfig", yaml.safe_dump(node.inline_kubeconfig()), 0o600)
    host.configure(f'shutdown.action = "{action}"' if action else "")
    host.hook("resume", "record resume")
    host.boot("kubelet.service")
    host.container.run(["systemctl", command], check=False)
    host.container.wait_until_off()
    assert pod.gone == node.cordoned == drains and not pod.deletions()

    host.container.boot()
    host.wait_record("resume")
    host.wait_phase("watching")
    assert node.pristine
