"""The one endpoint for all AWS APIs: wire formats, signatures, denials, throttling and a record of calls."""
import json
import time
import urllib.parse
from dataclasses import dataclass
from xml.sax.saxutils import escape

from .server import Reply, Server
from .signing import ApiError, Keys

_SERVICE_BY_VERSION = {"2011-01-01": "autoscaling", "2015-12-01": "elasticloadbalancing", "2016-11-15": "ec2",
                       "2011-06-15": "sts"}
_SERVICE_BY_TARGET = {"AmazonEC2ContainerServiceV20141113": "ecs", "AWSEvents": "events"}
_JSON = "application/x-amz-json-1.1"


@dataclass
class Call:
    time: float  # By this machine's clock.
    action: str  # As IAM names it: "autoscaling:CompleteLifecycleAction".
    params: dict
    key: str = None
    result: str = None  # "ok", an error code, or "fault".


def required(params, name):
    if not params.get(name):
        raise ApiError("ValidationError", f"{name} is missing", violation=True)
    return params[name]


def members(params, name):
    """The values of a list in the query protocol."""
    return [value for key, value in params.items() if key.startswith(name + ".member.")]


def _xml(value, item):
    if isinstance(value, dict):
        return "".join(f"<{k}>{_xml(v, item)}</{k}>" for k, v in value.items() if v is not None)
    if isinstance(value, list):
        return "".join(f"\n  <{item}>{_xml(v, item)}</{item}>" for v in value)
    return json.dumps(value) if isinstance(value, bool) else escape(str(value))


def _success(action, result):
    service, name = action.split(":")
    if service in _SERVICE_BY_TARGET.values():
        return Reply(body=json.dumps(result), headers={"Content-Type": _JSON})
    body = _xml(result, "item") if service == "ec2" else _xml(
        {name + "Result": result, "ResponseMetadata": {"RequestId": "0"}}, "member")
    return Reply(body=f'<{name}Response xmlns="urn:{service}">{body}</{name}Response>',
                 headers={"Content-Type": "text/xml"})


def _failure(action, error):
    if action.split(":")[0] in _SERVICE_BY_TARGET.values():
        return Reply(400 if error.status == 403 else error.status,
                     json.dumps({"__type": error.code, "message": error.message}), {"Content-Type": _JSON})
    fields = {"Error": {"Type": "Sender", "Code": error.code, "Message": error.message}}
    document = {"Response": {"Errors": fields}} if action.startswith("ec2:") else {"ErrorResponse": fields}
    return Reply(error.status, _xml(document, ""), {"Content-Type": "text/xml"})


class _Quota:
    def __init__(self, rate, burst):
        self.rate, self.burst, self.tokens, self.filled = rate, burst, burst, time.monotonic()

    def take(self):
        now = time.monotonic()
        self.tokens, self.filled = min(self.burst, self.tokens + (now - self.filled) * self.rate), now
        if self.tokens < 1:
            raise ApiError("Throttling", "Rate exceeded")
        self.tokens -= 1


class Api(Server):
    """`handlers` (functions from parameters to a result) and `faults` are keyed by IAM action."""

    def __init__(self, cloud, tls):
        self.cloud = cloud
        self.keys = Keys(cloud.now)
        self.handlers = {}
        self.calls = []
        self.allowed = None  # A set of actions, where all others are to be denied.
        self.regions = {}  # For a service that is called in another region than the cloud's.
        self._quotas = {}
        super().__init__(clock=cloud.now, tls=tls)

    def limit(self, service, rate, burst):
        """Gives all calls to a service one token bucket, as AWS does for an account."""
        self._quotas[service] = _Quota(rate, burst)

    def deny(self, *actions):
        for action in actions:
            self.faults.set(action, _failure(action, self._denial(action)))

    def throttle(self, *actions, times=None, every=1):
        for action in actions:
            code = {"ecs": "ThrottlingException", "events": "ThrottlingException",
                    "ec2": "RequestLimitExceeded"}.get(action.split(":")[0])
            self.fail(action, code or "Throttling", "Rate exceeded", times=times, every=every)

    def fail(self, action, code, message="", status=400, times=None, every=1):
        self.faults.set(action, _failure(action, ApiError(code, message, status)), times, every)

    def respond(self, request):
        call = self._parse(request)
        self.calls.append(call)
        try:
            if call.action not in self.handlers or request.method != "POST":
                raise ApiError("InvalidAction", f"{request.method} is not served", violation=True)
            service = call.action.split(":")[0]
            call.key = self.keys.verify(request, self.regions.get(service, self.cloud.region), service).id
            if self.allowed is not None and call.action not in self.allowed:
                raise self._denial(call.action)
            if fault := self.faults.take(call.action):
                call.result = "fault"
                return fault
            with self.cloud.lock:
                if quota := self._quotas.get(service):
                    quota.take()
                result = self.handlers[call.action](call.params)
                call.result = "ok"
            return _success(call.action, result)
        except ApiError as error:
            call.result = error.code
            if error.violation:
                self.cloud.violations.append(f"{call.action}: {error}")
            return _failure(call.action, error)

    def _denial(self, action):
        code = {"ecs": "AccessDeniedException", "events": "AccessDeniedException",
                "ec2": "UnauthorizedOperation"}.get(action.split(":")[0])
        user = f"arn:aws:sts::{self.cloud.account}:assumed-role/node-role"
        return ApiError(code or "AccessDenied", f"User: {user} is not authorized to perform: {action}", 403)

    @staticmethod
    def _parse(request):
        kind, target = request.headers.get("Content-Type", ""), request.headers.get("X-Amz-Target", "")
        prefix, _, name = target.partition(".")
        if kind == _JSON and prefix in _SERVICE_BY_TARGET:
            return Call(request.time, f"{_SERVICE_BY_TARGET[prefix]}:{name}", json.loads(request.body))
        is_form = kind.startswith("application/x-www-form-urlencoded")
        params = dict(urllib.parse.parse_qsl(request.body.decode())) if is_form else {}
        service = _SERVICE_BY_VERSION.get(params.pop("Version", None))
        return Call(request.time, f"{service}:{params.pop('Action', None)}", params)
