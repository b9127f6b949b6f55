"""One instance's metadata service. It speaks IMDSv2 only."""
import json
import secrets
import time

from .server import Reply, Server

TOKEN = "/latest/api/token"
IDENTITY = "/latest/dynamic/instance-identity/document"
META = "/latest/meta-data/"
SPOT = META + "spot/instance-action"
REBALANCE = META + "events/recommendations/rebalance"
MAINTENANCE = META + "events/maintenance/scheduled"
TARGET_STATE = META + "autoscaling/target-lifecycle-state"
LIFE_CYCLE = META + "instance-life-cycle"
ZONE_ID = META + "placement/availability-zone-id"
ROLES = META + "iam/security-credentials/"
CREDENTIALS = ROLES + "node-role"
SOURCES = {"spot": SPOT, "scale-in": TARGET_STATE, "rebalance": REBALANCE, "maintenance": MAINTENANCE}

_TTL = "X-aws-ec2-metadata-token-ttl-seconds"


def iso(when):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when))


def _event_time(when):
    return time.strftime("%-d %b %Y %H:%M:%S GMT", time.gmtime(when))


class Imds(Server):
    """`paths` maps a path to its body; any other is 404. `faults` are keyed by path."""

    def __init__(self, instance, host):
        self.instance, self.cloud = instance, instance.cloud
        self.paths = {MAINTENANCE: "[]", LIFE_CYCLE: "spot", ROLES: "node-role", ZONE_ID: "euw1-az1",
                      META + "instance-id": instance.id, META + "instance-type": instance.type,
                      META + "placement/region": self.cloud.region,
                      META + "placement/availability-zone": instance.zone,
                      META + "services/domain": "amazonaws.com", META + "services/partition": "aws"}
        self._tokens = {}
        self._events = {}
        self.set_age(3600)
        self.rotate_credentials()
        super().__init__(host, self.cloud.now)

    def set_age(self, seconds):
        """Says that the instance started so long ago."""
        self.paths[IDENTITY] = json.dumps({
            "accountId": self.cloud.account, "architecture": "x86_64", "availabilityZone": self.instance.zone,
            "billingProducts": None, "imageId": "ami-0123456789abcdef0", "instanceId": self.instance.id,
            "instanceType": self.instance.type, "pendingTime": iso(self.cloud.now() - seconds),
            "privateIp": "192.0.2.10", "region": self.cloud.region, "version": "2017-09-30"}, indent=2)

    def rotate_credentials(self, lifetime=6 * 3600):
        """Serves new role credentials. The old ones work until they expire or are revoked."""
        self.serve_credentials(self.cloud.api.keys.issue(lifetime))
        return self.credentials

    def serve_credentials(self, key):
        self.credentials = key
        self.paths[CREDENTIALS] = json.dumps({
            "Code": "Success", "LastUpdated": iso(self.cloud.now()), "Type": "AWS-HMAC",
            "AccessKeyId": key.id, "SecretAccessKey": key.secret, "Token": key.token,
            "Expiration": iso(key.expires)}, indent=2)

    def expire_tokens(self):
        self._tokens = {}

    def spot(self, seconds=120, action="terminate"):
        """Gives a Spot notice, and returns its time by the cloud's clock."""
        when = int(self.cloud.now() + seconds)
        self.paths[SPOT] = json.dumps({"action": action, "time": iso(when)})
        return when

    def rebalance(self):
        self.paths[REBALANCE] = json.dumps({"noticeTime": iso(self.cloud.now())})

    def maintenance(self, seconds, code="system-reboot", id="instance-event-1"):
        """Schedules an event, or changes the one with that id. Returns its NotBefore."""
        when = int(self.cloud.now() + seconds)
        self._events[id] = {"NotBefore": _event_time(when), "NotAfter": _event_time(when + 7200),
                            "Code": code, "Description": "scheduled event", "EventId": id, "State": "active"}
        self.paths[MAINTENANCE] = json.dumps(list(self._events.values()))
        return when

    def withdraw(self, path):
        self.paths.pop(path, None)

    def polls(self, path):
        return [request for request in list(self.requests) if request.path == path]

    def respond(self, request):
        if request.path == TOKEN:
            return self.faults.take(TOKEN) or self._issue_token(request)
        token = request.headers.get("X-aws-ec2-metadata-token")
        if request.method != "GET" or not token:
            return self._refuse(401, f"{request.method} {request.path} with token {token!r}")
        if self._tokens.get(token, 0) < self.cloud.now():
            return Reply(401)
        if fault := self.faults.take(request.path):
            return fault
        body = self.paths.get(ROLES if request.path + "/" == ROLES else request.path)
        return Reply(404, "<html><h1>404 - Not Found</h1></html>") if body is None else Reply(body=body)

    def _issue_token(self, request):
        ttl = request.headers.get(_TTL, "")
        if request.method != "PUT" or not ttl.isdigit() or not 1 <= int(ttl) <= 21600:
            return self._refuse(400, f"{request.method} for a token with lifetime {ttl!r}")
        if "X-Forwarded-For" in request.headers:
            return self._refuse(403, "a forwarded request for a token")
        token = secrets.token_urlsafe(40) + "=="
        self._tokens[token] = self.cloud.now() + int(ttl)
        return Reply(body=token, headers={_TTL: ttl})

    def _refuse(self, status, why):
        self.cloud.violations.append(f"metadata: {why}")
        return Reply(status)
