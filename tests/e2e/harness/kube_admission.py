"""An admission webhook that the real API server calls for one node's writes."""
import base64
import json
import ssl
import time
import uuid

from .kube_api import ApiError
from .server import Reply, Server
from .waiting import wait_for

_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


class Admission(Server):
    """`review` gets each AdmissionRequest, and may return more fields for the response.

    The API server waits `timeout` seconds for it, and then lets the write through."""

    def __init__(self, node, resources, review, timeout=10):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*node.plane.authority.server)
        super().__init__(tls=context)
        self._node, self.review, self._name = node, review, f"test-{uuid.uuid4().hex[:8]}"
        authority = base64.b64encode(node.plane.authority.root.certificate.read_bytes()).decode()
        ours = f"request.userInfo.username == '{node.user}' || request.name == '{self._name}'"
        node.api.create(_CONFIGURATIONS, {"metadata": {"name": self._name}, "webhooks": [{
            "name": "test.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Ignore", "timeoutSeconds": timeout,
            "clientConfig": {"url": self.url, "caBundle": authority},
            "matchConditions": [{"name": "ours", "expression": ours}],
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"],
                       "resources": [*resources, "configmaps"]}]}]})
        wait_for(self._is_called, "the API server to load the webhook")

    def _is_called(self):
        try:
            self._node.api.create(f"/api/v1/namespaces/{self._node.namespace}/configmaps?dryRun=All",
                                  {"metadata": {"name": self._name}})
        except ApiError:
            return False
        return self.requests

    def respond(self, request):
        asked = json.loads(request.body)["request"]
        more = {} if asked.get("name") == self._name else self.review(asked)
        return Reply(headers={"Content-Type": "application/json"}, body=json.dumps({
            "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
            "response": {"uid": asked["uid"], "allowed": True, **(more or {})}}))

    def __exit__(self, *_):
        self._node.api.delete(f"{_CONFIGURATIONS}/{self._name}")
        self.close()


def hang(_):
    time.sleep(31)  # Longer than any timeout that a webhook may have.


def patched(*operations):
    return {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(operations).encode()).decode()}
