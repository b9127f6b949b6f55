"""A real control plane on loopback: etcd, the API server and the controller manager."""

import json
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from .kube_api import Api, ApiError
from .kube_pki import SERVICE, Authority
from .ports import reserve_port
from .tools import TOOLS
from .waiting import wait_for

PROGRAMS = TOOLS / "kubernetes/bin"
START_LIMIT = 180

# No garbage collector, so a pod may name an owner that does not exist. No namespace controller, so a deleted
# namespace stays Terminating. No attach-detach controller, so a test says when volumes detach.
_CONTROLLERS = ("disruption-controller,serviceaccount-controller,node-lifecycle-controller,"
                "replicaset-controller")
_ADMIN = "tests"


def kubeconfig(url, cluster, user):
    """A kubeconfig, as a dictionary."""
    return {"apiVersion": "v1", "kind": "Config", "current-context": "kubelet",
            "clusters": [{"name": "kubernetes", "cluster": {"server": url, **cluster}}],
            "contexts": [{"name": "kubelet", "context": {"cluster": "kubernetes", "user": "kubelet"}}],
            "users": [{"name": "kubelet", "user": user}]}


@dataclass
class Call:
    """One request, as the API server's audit log has it."""
    user: str
    verb: str
    resource: str  # "pods", "pods/eviction", "nodes/status"
    namespace: str
    name: str
    uri: str
    code: int
    received: float
    answered: float
    body: dict

    @classmethod
    def parse(cls, line):
        event = json.loads(line)
        target = event.get("objectRef", {})
        times = (datetime.fromisoformat(event[key]).timestamp()
                 for key in ("requestReceivedTimestamp", "stageTimestamp"))
        return cls(event["user"].get("username"), event["verb"],
                   "/".join(target[key] for key in ("resource", "subresource") if key in target),
                   target.get("namespace"), target.get("name"), event["requestURI"],
                   event.get("responseStatus", {}).get("code"), *times, event.get("requestObject"))

    @property
    def writes(self):
        dry = "dryRun" in self.uri or "dryRun" in json.dumps(self.body)
        return self.verb not in ("get", "list", "watch") and not dry and "selfsubject" not in self.resource


class Program:
    def __init__(self, log, name, **flags):
        self._log = log
        self._command = [PROGRAMS / name, *(f"--{k.replace('_', '-')}={v}" for k, v in flags.items())]
        self.process = None

    def start(self):
        with open(self._log, "ab") as log:
            self.process = subprocess.Popen(
                self._command, env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    def wait_until(self, condition):
        def met():
            assert self.process.poll() is None, self._log.read_text()[-3000:]
            try:
                return condition()
            except (OSError, ApiError):
                return False
        wait_for(met, f"{self._command[0].name} to start", START_LIMIT)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class ApiServer(Program):
    def __init__(self, plane):
        self.port, pki = 443 if plane.runs_daemons else reserve_port(), plane.authority
        self.url = f"https://127.0.0.1:{self.port}"
        self._context = pki.client_context(plane.admin)
        self._audit_log = plane.folder / f"audit-{self.port}.log"
        self._audit_log.touch()
        self._calls, self._read = [], 0
        super().__init__(
            plane.folder / f"api-{self.port}.log", "kube-apiserver", etcd_servers=plane.etcd_url,
            bind_address="0.0.0.0" if plane.runs_daemons else "127.0.0.1", advertise_address="127.0.0.1",
            secure_port=self.port, kubelet_preferred_address_types="InternalIP",
            kubelet_client_certificate=plane.admin.certificate, kubelet_client_key=plane.admin.key,
            permit_address_sharing=True, endpoint_reconciler_type="none",
            service_cluster_ip_range="10.96.0.0/24",
            authorization_mode="Node,RBAC", enable_admission_plugins="NodeRestriction",
            tls_cert_file=pki.server.certificate, tls_private_key_file=pki.server.key,
            client_ca_file=pki.root.certificate, service_account_issuer=self.url,
            service_account_key_file=pki.server.certificate, service_account_signing_key_file=pki.server.key,
            audit_policy_file=plane.folder / "audit.json", audit_log_path=self._audit_log,
            audit_log_maxsize=10000)

    def start(self):
        super().start()
        self.api = Api(self.port, self._context)
        self.wait_until(lambda: self.api.get("/readyz"))
        return self

    def calls(self):
        """What was asked by anyone but the tests and the control plane."""
        with open(self._audit_log, "rb") as log:
            log.seek(self._read)
            whole_lines = b"".join(log.read().rpartition(b"\n")[:2])
        self._read += len(whole_lines)
        self._calls += map(Call.parse, whole_lines.splitlines())
        return self._calls


class ControlPlane:
    """One that `runs_daemons` schedules DaemonSets, and serves their pods at the Service's address. That
    takes a network namespace of the tests' own, in which there can be one at a time."""

    def __init__(self, folder, audit_level="Request", runs_daemons=False):
        self.runs_daemons = runs_daemons
        self.folder = Path(folder)
        self.authority = Authority(self.folder / "pki")
        self.admin = self.authority.issue(f"/O=system:masters/CN={_ADMIN}")
        self.etcd_url = f"http://127.0.0.1:{reserve_port()}"
        self._programs = []
        (self.folder / "audit.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
                {"level": "None", "users": [_ADMIN, "system:apiserver"]},
                {"level": "Metadata", "verbs": ["watch"], "omitStages": ["ResponseComplete"]},
                {"level": audit_level}]}))

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for program in reversed(self._programs):
            program.kill()

    def _start(self):
        peer = f"http://127.0.0.1:{reserve_port()}"
        self.etcd = self._own(Program(
            self.folder / "etcd.log", "etcd", data_dir=self.folder / "etcd", unsafe_no_fsync=True,
            listen_client_urls=self.etcd_url, advertise_client_urls=self.etcd_url, listen_peer_urls=peer,
            initial_advertise_peer_urls=peer, initial_cluster=f"default={peer}"))
        self.server = self.add_server()
        self.api = self.server.api
        config = self.admin_kubeconfig = self.folder / "admin.json"
        config.write_text(json.dumps(self.kubeconfig(self.admin)))
        config.chmod(0o600)
        names = _CONTROLLERS
        if self.runs_daemons:
            names += ",daemonset-controller,root-ca-certificate-publisher-controller"
            subprocess.run(["ip", "address", "replace", f"{SERVICE}/32", "dev", "lo"], check=True)
            self._own(Program(self.folder / "scheduler.log", "kube-scheduler", kubeconfig=config,
                              leader_elect=False, secure_port=0))
        # Stand-in kubelets send no heartbeats, which must not make their Nodes unreachable.
        controllers = self._own(Program(
            self.folder / "controllers.log", "kube-controller-manager", kubeconfig=config, leader_elect=False,
            secure_port=0, controllers=names, node_monitor_grace_period="24h",
            node_startup_grace_period="24h", root_ca_file=self.authority.root.certificate))
        controllers.wait_until(lambda: self.api.get("/api/v1/namespaces/default/serviceaccounts/default"))

    def _own(self, program):
        self._programs.append(program)
        return program.start()

    def add_server(self):
        """Starts an API server on this etcd. A test may kill a second one without disturbing the first."""
        return self._own(ApiServer(self))

    def calls(self):
        servers = [program for program in self._programs if isinstance(program, ApiServer)]
        return sorted((call for server in servers for call in server.calls()), key=lambda call: call.received)

    def kubeconfig(self, identity=None, url=None, user=None):
        user = user or {"client-certificate": str(identity.certificate), "client-key": str(identity.key)}
        cluster = {"certificate-authority": str(self.authority.root.certificate)}
        return kubeconfig(url or self.server.url, cluster, user)
