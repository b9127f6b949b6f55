"""A Node on the real control plane, with its pods, budgets and volumes."""

import base64
import uuid

import yaml

from .kube_plane import kubeconfig
from .waiting import wait_for

MARK = "lastcall/cordoned"
EXCLUSION = "node.kubernetes.io/exclude-from-external-load-balancers"
IMAGE = "localhost/busybox:test"


class Pod:
    def __init__(self, node, made):
        self._node = node
        self.name, self.uid = made["metadata"]["name"], made["metadata"]["uid"]
        self.path = f"{node.pods_path}/{self.name}"
        self.label = f"pod {node.namespace}/{self.name}"  # As the agent names it.

    def get(self):
        """The object, or None where this UID is gone."""
        found = self._node.api.get(self.path)
        return found if found and found["metadata"]["uid"] == self.uid else None

    @property
    def gone(self):
        return not self.get()

    @property
    def untouched(self):
        found = self.get()
        return bool(found) and "deletionTimestamp" not in found["metadata"]

    @property
    def grace(self):
        """The grace period of a pod that is being deleted."""
        return self.get()["metadata"].get("deletionGracePeriodSeconds")

    def evictions(self, code=None):
        return [call for call in self._node.calls("create", "pods/eviction")
                if call.name == self.name and call.writes and code in (None, call.code)]

    def deletions(self):
        return [call for call in self._node.calls("delete", "pods") if call.name == self.name and call.writes]

    def wait_evicted(self):
        return wait_for(lambda: self.evictions(201), f"the eviction of {self.name}")[0]

    def wait_deleted(self):
        return wait_for(self.deletions, f"the deletion of {self.name}")[0]

    def bind(self):
        """Places it on the Node, as a scheduler does."""
        self._node.api.create(self.path + "/binding",
                              {"metadata": {"name": self.name}, "target": {"name": self._node.name}})

    def set_phase(self, phase):
        ready = {"type": "Ready", "status": str(phase == "Running")}
        self._node.api.patch(self.path + "/status", {"status": {"phase": phase, "conditions": [ready]}})

    def finish(self):
        """Removes the object, as a kubelet does once the containers have stopped."""
        self._node.api.delete(self.path, gracePeriodSeconds=0, preconditions={"uid": self.uid})


class Node:
    """Has a name and a namespace of its own, so tests can share a control plane. Unregistered at first."""

    def __init__(self, plane, instance):
        self.plane, self.api = plane, plane.api
        self.namespace = f"test-{uuid.uuid4().hex[:8]}"
        self.name = f"{self.namespace}.nodes.example"
        self.user = f"system:node:{self.name}"
        self.identity = plane.authority.issue(f"/O=system:nodes/CN={self.user}")
        self.provider_id = f"aws:///{instance.zone}/{instance.id}"
        self.path = f"/api/v1/nodes/{self.name}"
        self.pods_path = f"/api/v1/namespaces/{self.namespace}/pods"
        self.api.create("/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        wait_for(lambda: self.api.get(f"/api/v1/namespaces/{self.namespace}/serviceaccounts/default"))

    def register(self, ready=True):
        self.api.create("/api/v1/nodes", {
            "metadata": {"name": self.name, "labels": {"kubernetes.io/hostname": "another-name"}},
            "spec": {"providerID": self.provider_id}})
        self.set_ready(ready)
        return self

    def set_ready(self, ready=True):
        self._patch_status(conditions=[{"type": "Ready", "status": str(ready)}])

    def _patch_status(self, **fields):
        self.api.patch(self.path + "/status", {"status": fields})

    def kubeconfig(self, **options):
        return self.plane.kubeconfig(self.identity, **options)

    def inline_kubeconfig(self):
        """One that names no other file."""
        authority, certificate, key = (base64.b64encode(path.read_bytes()).decode()
                                       for path in (self.plane.authority.root.certificate, *self.identity))
        return kubeconfig(self.plane.server.url, {"certificate-authority-data": authority},
                          {"client-certificate-data": certificate, "client-key-data": key})

    def equip(self, agent, config=None):
        """Gives the agent a kubeconfig, by default this node's, and returns its path."""
        config = config or self.kubeconfig()
        path = agent.write_config(config if isinstance(config, str) else yaml.safe_dump(config), "kubeconfig")
        agent.configure({"kubernetes.kubeconfig": path})
        return path

    # What a test looks at

    def get(self):
        return self.api.get(self.path)

    @property
    def cordoned(self):
        return self.get()["spec"].get("unschedulable", False)

    @property
    def taints(self):
        return {taint["key"]: taint["effect"] for taint in self.get()["spec"].get("taints", [])}

    @property
    def marks(self):
        """Labels and annotations."""
        metadata = self.get()["metadata"]
        return {**metadata.get("labels", {}), **metadata.get("annotations", {})}

    def condition(self, kind="LastcallDraining"):
        return next((c for c in self.get()["status"].get("conditions", []) if c["type"] == kind), {})

    @property
    def pristine(self):
        """Whether none of the agent's changes is on it."""
        ours = [key for key in (*self.marks, *self.taints) if key.startswith("lastcall/") or key == EXCLUSION]
        return not ours and not self.cordoned and self.condition().get("status") != "True"

    def events(self):
        """The agent's Events about it."""
        selector = f"involvedObject.name={self.name},source=lastcall"
        return self.api.get(f"/api/v1/events?fieldSelector={selector}")["items"]

    def calls(self, verb=None, resource=None):
        """What was asked under this node's name."""
        return [call for call in self.plane.calls()
                if call.user == self.user and verb in (None, call.verb) and resource in (None, call.resource)]

    def evidence(self):
        lines = [f"{call.received % 60:06.3f} {call.verb} {call.uri} -> {call.code} {str(call.body)[:200]}"
                 for call in self.calls()[-40:]]
        return [(f"Kubernetes calls of {self.name}", "\n".join(lines))]

    # What a test arranges

    def patch(self, **fields):
        self.api.patch(self.path, fields)

    def set_taint(self, key, present=True):
        """Adds or removes one NoSchedule taint, and keeps the others."""
        others = [taint for taint in self.get()["spec"].get("taints", []) if taint["key"] != key]
        self.patch(spec={"taints": others + [{"key": key, "effect": "NoSchedule"}] * present})

    def add_pod(self, name, grace=30, owner="ReplicaSet", phase="Running", lingers=False, annotations=None,
                labels=None, **spec):
        """The stand-in kubelet removes the pod as soon as it is told to stop; one that `lingers`, never.
        With no `phase`, the status is left to a real kubelet."""
        metadata = {"name": name, "labels": {"app": name, "lingers": str(lingers), **(labels or {})},
                    "annotations": annotations or {}}
        if owner:
            version = {"Node": "v1", "Job": "batch/v1"}.get(owner, "apps/v1")
            family = name.split("-")[0]  # web-1 and web-2 have one owner.
            metadata["ownerReferences"] = [{"apiVersion": version, "kind": owner, "name": family,
                                            "uid": f"{self.namespace}-{family}", "controller": True}]
        pod = Pod(self, self.api.create(self.pods_path, {"metadata": metadata, "spec": {
            "nodeName": self.name, "terminationGracePeriodSeconds": grace,
            "automountServiceAccountToken": False,
            "containers": [{"name": "main", "image": IMAGE}], **spec}}))
        if phase:
            pod.set_phase(phase)
        return pod

    def add_pinned_replicas(self, name, count):
        """A real ReplicaSet whose template names this Node."""
        labels = {"app": name, "lingers": "False"}
        self.api.create(f"/apis/apps/v1/namespaces/{self.namespace}/replicasets", {
            "metadata": {"name": name},
            "spec": {"replicas": count, "selector": {"matchLabels": labels}, "template": {
                "metadata": {"labels": labels},
                "spec": {"nodeName": self.name, "automountServiceAccountToken": False,
                         "containers": [{"name": "main", "image": IMAGE}]}}}})
        wait_for(lambda: len(self.api.get(self.pods_path)["items"]) >= count, "the replicas")

    def add_budget(self, pod, name="keep-one", count=1):
        """A budget that allows no disruption to the `count` pods of this one's app. Returns its path."""
        budgets = f"/apis/policy/v1/namespaces/{self.namespace}/poddisruptionbudgets"
        self.api.create(budgets, {"metadata": {"name": name}, "spec": {
            "minAvailable": count,
            "selector": {"matchLabels": {"app": pod.get()["metadata"]["labels"]["app"]}}}})
        wait_for(lambda: self.api.get(f"{budgets}/{name}")["status"]["currentHealthy"] == count,
                 "the budget's status")
        return f"{budgets}/{name}"

    def add_volume(self, claim):
        """A bound CSI volume. Returns the entry for a pod's `volumes`, and its name in the Node's status."""
        handle = f"vol-{uuid.uuid4().hex[:17]}"
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        self.api.create("/api/v1/persistentvolumes", {"metadata": {"name": f"pv-{handle}"}, "spec": {
            **common, "capacity": {"storage": "1Gi"},
            "claimRef": {"namespace": self.namespace, "name": claim},
            "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": handle}}})
        self.api.create(f"/api/v1/namespaces/{self.namespace}/persistentvolumeclaims", {
            "metadata": {"name": claim},
            "spec": {**common, "resources": {"requests": {"storage": "1Gi"}}, "volumeName": f"pv-{handle}"}})
        return ({"name": claim, "persistentVolumeClaim": {"claimName": claim}},
                f"kubernetes.io/csi/ebs.csi.aws.com^{handle}")

    def set_attached(self, *volumes):
        self._patch_status(volumesInUse=volumes,
                           volumesAttached=[{"name": name, "devicePath": ""} for name in volumes])
