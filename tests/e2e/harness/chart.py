"""Real Helm and kubectl, and the repository's chart."""
import json
import subprocess
import tempfile

import yaml

from .tools import REPOSITORY, require_tool
from .waiting import wait_for

CHART = REPOSITORY / "packaging/helm/lastcall"


def helm(*words, values=None, kubeconfig="/dev/null", expect=0):
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as home:
        command = [require_tool("helm", "bin/helm"), *words, *(["--values", "-"] if values else [])]
        done = subprocess.run(command, input=json.dumps(values), env={"HOME": home, "KUBECONFIG": kubeconfig},
                              capture_output=True, text=True, timeout=300)
    assert done.returncode == expect, f"helm {words}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def render(values=None, *options):
    """The chart's objects, by kind."""
    text = helm("template", "lastcall", CHART, *options, values=values).stdout
    return {each["kind"]: each for each in yaml.safe_load_all(text) if each}


def kubectl_environment(plane):
    return {"PATH": f"{require_tool('kubernetes', 'bin')}:/usr/bin:/bin", "HOME": str(plane.folder),
            "KUBECONFIG": str(plane.admin_kubeconfig)}


class Release:
    """The chart in a Node's namespace, for that Node alone. Its agents reach only the stand-in cloud."""

    def __init__(self, node, instance):
        self.node = node
        self.name = f"{node.namespace}-lastcall"
        self.user = f"system:serviceaccount:{node.namespace}:{self.name}"
        self.values = {
            "nodeSelector": {"kubernetes.io/hostname": node.name},
            "env": [{"name": name, "value": value} for name, value in instance.environment().items()]}

    def helm(self, *words, **options):
        return helm(*words, "--namespace", self.node.namespace, kubeconfig=self.node.plane.admin_kubeconfig,
                    **options)

    def install(self, **values):
        self.values.update(values)
        self.helm("install", self.name, CHART, values=self.values)
        return self

    def upgrade(self, **values):
        self.values.update(values)
        self.helm("upgrade", self.name, CHART, values=self.values)

    def uninstall(self):
        self.helm("uninstall", self.name)

    def kubectl(self, *words):
        return subprocess.run(["kubectl", "-n", self.node.namespace, *words], capture_output=True, text=True,
                              env=kubectl_environment(self.node.plane), timeout=120)

    def pod(self):
        """The DaemonSet's pod, or None."""
        pods = self.node.api.get(f"{self.node.pods_path}?labelSelector=app.kubernetes.io/name=lastcall")
        return next(iter(pods["items"]), None)

    def wait_ready(self, replacing=None):
        """Returns the pod."""
        def ready():
            pod = self.pod()
            if not pod or (replacing and pod["metadata"]["uid"] == replacing["metadata"]["uid"]):
                return None
            conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
            return conditions.get("Ready") == "True" and pod
        return wait_for(ready, "the agent's pod to be Ready", 120)

    def lastcall(self, *words):
        return self.kubectl("exec", f"daemonset/{self.name}", "--", "lastcall", *words)

    def evidence(self):
        return [("the chart's pods", self.kubectl("describe", "pods").stdout[-8000:]),
                ("the chart's log", self.kubectl("logs", f"daemonset/{self.name}").stdout[-8000:])]
