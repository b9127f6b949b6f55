"""A real kubelet and containerd in a container, as on a kubeadm node."""

import json
import subprocess

from .container_cgroups import WRITABLE_CGROUPS
from .container_image import busybox_image
from .kube_node import IMAGE
from .kube_plane import PROGRAMS, START_LIMIT, kubeconfig
from .ports import reserve_port
from .waiting import wait_for

_ADDRESS = "192.0.2.10"  # The kubelet refuses a loopback address as its own, so `lo` gets this one too.

# The kubelet insists on these values. Plain files bound over the entries leave it nothing to write, so
# /proc/sys stays read-only and the host's kernel is not touched.
_SYSCTLS = {"vm/overcommit_memory": 1, "vm/panic_on_oom": 0, "kernel/panic": 10, "kernel/panic_on_oops": 1,
            "kernel/keys/root_maxkeys": 1000000, "kernel/keys/root_maxbytes": 25000000}

_PREPARE = f"""#!/bin/sh -e
{WRITABLE_CGROUPS}
cd /etc/fake-sysctls
for entry in $(find . -type f); do mount --bind "$entry" "/proc/sys/$entry"; done
ln -sf /dev/null /dev/kmsg
"""

_CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
"""

_UNIT = """[Unit]
Requires=containerd.service
After=containerd.service
[Service]
ExecStartPre=/usr/local/bin/prepare-kubelet
ExecStartPre=ctr -n k8s.io images import /etc/kubernetes/image.tar
ExecStart=/usr/local/bin/kubelet --config=/etc/kubernetes/kubelet.json --hostname-override={name} \\
  --kubeconfig=/etc/kubernetes/kubelet.conf --node-ip={address}
Restart=always
[Install]
WantedBy=multi-user.target
"""


def install_kubelet(container, node):
    """Prepares a container that is switched off. Starting kubelet.service then registers the Node."""
    subprocess.run(["ip", "address", "replace", f"{_ADDRESS}/32", "dev", "lo"], check=True)
    container.nspawn_options += [
        "--system-call-filter=@keyring", "--tmpfs=/var/lib/kubelet", "--tmpfs=/var/lib/containerd",
        f"--bind-ro={PROGRAMS}/kubelet:/usr/local/bin/kubelet"]
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "providerID": node.provider_id, "address": _ADDRESS, "port": reserve_port(), "healthzPort": 0,
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/pki/ca.crt"}},
        "cgroupDriver": "cgroupfs", "cgroupsPerQOS": False, "enforceNodeAllocatable": [], "failSwapOn": False,
        "makeIPTablesUtilChains": False, "localStorageCapacityIsolation": False,
        "evictionHard": {"memory.available": "1Mi"}}
    pem = "/etc/kubernetes/pki/kubelet-client-current.pem"
    files = {
        "/etc/kubernetes/kubelet.json": json.dumps(settings),
        "/etc/kubernetes/kubelet.conf": json.dumps(kubeconfig(
            node.plane.server.url, {"certificate-authority": "/etc/kubernetes/pki/ca.crt"},
            {"client-certificate": pem, "client-key": pem})),
        "/etc/kubernetes/pki/ca.crt": node.plane.authority.root.certificate.read_text(),
        pem: "".join(part.read_text() for part in node.identity),
        "/etc/kubernetes/image.tar": busybox_image(IMAGE),
        "/etc/containerd/config.toml": _CONTAINERD,
        "/etc/cni/net.d/10-lo.conf": json.dumps({"cniVersion": "0.3.1", "name": "lo", "type": "loopback"}),
        "/etc/systemd/system/kubelet.service": _UNIT.format(name=node.name, address=_ADDRESS),
        **{f"/etc/fake-sysctls/{name}": f"{value}\n" for name, value in _SYSCTLS.items()}}
    for path, content in files.items():
        container.write(path, content)
    container.write("/usr/local/bin/prepare-kubelet", _PREPARE, 0o755)


def run_pod(node, name, script, **options):
    """Runs a shell script as a pod, once the Node is Ready. The script has the host's /var/log."""
    wait_for(lambda: node.get() and node.condition("Ready").get("status") == "True",
             timeout=START_LIMIT)
    main = {"name": "main", "image": IMAGE, "imagePullPolicy": "Never",
            "command": ["/bin/busybox", "sh", "-c", script],
            "volumeMounts": [{"name": "log", "mountPath": "/var/log"}]}
    pod = node.add_pod(name, phase=None, lingers=True, hostNetwork=True, containers=[main],
                       volumes=[{"name": "log", "hostPath": {"path": "/var/log"}}], **options)
    wait_for(lambda: pod.get()["status"]["phase"] == "Running", f"{name} to run", START_LIMIT)
    return pod
