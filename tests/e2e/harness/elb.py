"""Target groups, with several ports an instance and a real deregistration delay."""
import time

from .api import required
from .signing import ApiError


class TargetGroup:
    def __init__(self, arn, port, delay):
        self.arn, self.port, self.delay = arn, port, delay
        self._leaves_at = {}  # By (id, port); None while registered.
        self.registered_state = "healthy"  # Or another of a registered target, such as unhealthy.draining.
        self.ignored_deregistrations = 0  # So many are accepted, and do nothing.
        self.extras = {}  # Fields that each of its targets has, and must be registered with: QuicServerId.

    def register(self, id, port=None):
        self._leaves_at[id, port or self.port] = None

    def deregister(self, id, port=None):
        """With no port, from all of them, as a group does on a scale-in."""
        for each in self.ports(id, self.registered_state):
            if port in (None, each):
                self._leaves_at[id, each] = time.time() + self.delay

    def finish_draining(self):
        for target, when in list(self._leaves_at.items()):
            if when:
                self._leaves_at[target] = time.time()

    def state(self, id, port):
        when = self._leaves_at.get((id, port), 0)
        return self.registered_state if when is None else "draining" if time.time() < when else "unused"

    def targets(self):
        return [target for target in list(self._leaves_at) if self.state(*target) != "unused"]

    def ports(self, id, state="healthy"):
        return sorted(port for each, port in list(self._leaves_at)
                      if each == id and self.state(id, port) == state)


class LoadBalancing:
    def __init__(self, cloud):
        self.cloud = cloud
        self._groups = {}
        cloud.api.handlers.update({"elasticloadbalancing:DescribeTargetHealth": self._describe,
                                   "elasticloadbalancing:DescribeTargetGroupAttributes": self._attributes,
                                   "elasticloadbalancing:DeregisterTargets": self._deregister,
                                   "elasticloadbalancing:RegisterTargets": self._register})

    def add_target_group(self, name="web", ports=(80,), delay=1, attached=True):
        """Registers the first instance on `ports`. The target group's own port is 80."""
        arn = self.cloud.arn("elasticloadbalancing", f"targetgroup/{name}/0123456789ab")
        group = TargetGroup(arn, 80, delay)
        for port in ports:
            group.register(self.cloud.instance.id, port)
        self._groups[group.arn] = group
        if attached:
            self.cloud.group.target_groups.append(group)
        return group

    def _parse(self, params):
        if not (group := self._groups.get(required(params, "TargetGroupArn"))):
            raise ApiError("TargetGroupNotFound", "One or more target groups not found")
        return group, [(id, int(params.get(key.removesuffix("Id") + "Port", group.port)))
                       for key, id in params.items()
                       if key.startswith("Targets.member.") and key.endswith(".Id")]

    def _describe(self, params):
        group, targets = self._parse(params)
        return {"TargetHealthDescriptions": [
            {"Target": {"Id": id, "Port": port, **group.extras},
             "TargetHealth": {"State": group.state(id, port)}}
            for id, port in targets or group.targets()]}

    def _attributes(self, params):
        group, _ = self._parse(params)
        return {"Attributes": [{"Key": "stickiness.enabled", "Value": "false"},
                               {"Key": "deregistration_delay.timeout_seconds", "Value": group.delay}]}

    def _deregister(self, params):
        required(params, "Targets.member.1.Id")
        group, targets = self._parse(params)
        if group.ignored_deregistrations:
            group.ignored_deregistrations -= 1
            return {}
        for target in targets:
            group.deregister(*target)
        return {}

    def _register(self, params):
        required(params, "Targets.member.1.Id")
        group, targets = self._parse(params)
        for name, value in group.extras.items():
            if params.get(f"Targets.member.1.{name}") != value:
                raise ApiError("ValidationError", f"{name} is required", violation=True)
        for target in targets:
            group.register(*target)
        return {}
