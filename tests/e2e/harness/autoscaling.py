"""An Auto Scaling group whose lifecycle hooks open, time out and complete as AWS documents."""
import time
from dataclasses import dataclass, field

from .api import members, required
from .imds import TARGET_STATE
from .signing import ApiError

LAUNCHING = "autoscaling:EC2_INSTANCE_LAUNCHING"
TERMINATING = "autoscaling:EC2_INSTANCE_TERMINATING"


@dataclass
class Hook:
    name: str
    transition: str
    timeout: int
    global_timeout: int
    default: str


@dataclass
class Action:
    """One hook holding one instance."""
    hook: Hook
    opened: float = field(default_factory=time.time)
    heartbeats: list = field(default_factory=list)
    result: str = None  # CONTINUE or ABANDON from a call; else "timed out" or "skipped".
    closed: float = None

    def close(self, result):
        self.closed, self.result = time.time(), result

    @property
    def expires(self):
        return min(max([self.opened] + self.heartbeats) + self.hook.timeout,
                   self.opened + self.hook.global_timeout)

    @property
    def abandoned(self):
        return (self.hook.default if self.result == "timed out" else self.result) == "ABANDON"


@dataclass
class _Move:
    """An instance on its way to another state."""
    transition: str
    waiting_state: str
    destination: str
    held_back: bool
    replaces: object = None
    actions: list = None


class Group:
    def __init__(self, cloud, name):
        self.cloud, self.name = cloud, name
        self.hooks = []
        self.target_groups = []
        self.retain_on_abandon = False
        self.lists_instances = True  # A new instance is not listed at first.
        self.description = {}  # Further fields for DescribeAutoScalingGroups.
        self._moves = {}
        cloud.api.handlers.update({
            "autoscaling:DescribeAutoScalingInstances": self._describe_instances,
            "autoscaling:DescribeAutoScalingGroups": self._describe_groups,
            "autoscaling:DescribeLifecycleHooks": self._describe_hooks,
            "autoscaling:RecordLifecycleActionHeartbeat": self._heartbeat,
            "autoscaling:CompleteLifecycleAction": self._complete})

    def add_hook(self, name="lastcall-terminate", transition=TERMINATING, timeout=300, global_timeout=None,
                 default="ABANDON"):
        """Takes timeouts below AWS's 30 s, so that tests are short."""
        global_timeout = global_timeout or min(172800, 100 * timeout)
        self.hooks.append(Hook(name, transition, timeout, global_timeout, default))

    def add_launch_hook(self, name="lastcall-launch", **options):
        self.add_hook(name, LAUNCHING, **options)

    def launch(self, instance=None, target="InService", replaces=None, held_back=False):
        """Runs the launch hooks, towards service or a warm pool. As in Capacity Rebalancing, `replaces` is
        scaled in once the new instance is in service."""
        prefix = "Warmed:" if target.startswith("Warmed:") else ""
        move = _Move(LAUNCHING, prefix + "Pending:Wait", target, held_back, replaces)
        self._begin(instance, prefix + "Pending", move)

    def scale_in(self, instance=None, target="Terminated", held_back=False):
        """The metadata changes at once. Hooks open when deregistration has ended and, if `held_back`, after
        open_hooks(). With a Warmed:* target the instance returns to the pool, or leaves it."""
        state = {"Terminated": "Terminating", "Warmed:Terminated": "Warmed:Terminating"}.get(
            target, "Warmed:Pending")
        self._begin(instance, state, _Move(TERMINATING, state + ":Wait", target, held_back))

    def open_hooks(self, instance=None):
        with self.cloud.lock:
            self._moves[instance or self.cloud.instance].held_back = False
            self.tick()

    def place(self, state, instance=None):
        """Puts an instance straight into a lasting state, such as Standby."""
        instance = instance or self.cloud.instance
        with self.cloud.lock:
            self._moves.pop(instance, None)
            instance.state = instance.imds.paths[TARGET_STATE] = state

    def replace_root_volume(self, instance=None):
        """The state in which an instance boots during such a refresh. launch() then runs its hooks again."""
        instance = instance or self.cloud.instance
        self.place("InService", instance)
        instance.state = "RootVolumeReplaced"

    def remove(self, instance=None):
        """Makes it a lone instance."""
        instance = instance or self.cloud.instance
        instance.state = None
        instance.imds.withdraw(TARGET_STATE)

    def _begin(self, instance, state, move):
        instance = instance or self.cloud.instance
        with self.cloud.lock:
            instance.state = state
            self._moves[instance] = move
            if move.transition == TERMINATING:
                for target_group in self.target_groups:
                    target_group.deregister(instance.id)
            self.tick()
            instance.imds.paths[TARGET_STATE] = move.destination

    def tick(self):
        for instance, move in list(self._moves.items()):
            if self._moves.get(instance) is move and self._advance(instance, move):
                del self._moves[instance]
                self._arrive(instance, move)

    def _advance(self, instance, move):
        if move.actions is None:
            draining = any(group.ports(instance.id, "draining") for group in self.target_groups)
            if move.held_back or (draining and move.transition == TERMINATING):
                return False
            move.actions = [Action(hook) for hook in self.hooks if hook.transition == move.transition]
            instance.actions += move.actions
            instance.state = move.waiting_state
        for action in move.actions:
            if not action.result and time.time() > action.expires:
                action.close("timed out")
        if any(action.abandoned for action in move.actions):
            for action in move.actions:
                if not action.result:
                    action.close("skipped")
        return all(action.result for action in move.actions)

    def _arrive(self, instance, move):
        if not any(action.abandoned for action in move.actions):
            instance.state = move.destination
            if move.replaces:
                self.scale_in(move.replaces)
        elif move.transition == LAUNCHING:
            self.scale_in(instance)
        else:
            instance.state = "Terminating:Retained" if self.retain_on_abandon else "Terminated"

    def _members(self):
        return [{"InstanceId": i.id, "InstanceType": i.type, "AutoScalingGroupName": self.name,
                 "AvailabilityZone": i.zone, "LifecycleState": i.state, "HealthStatus": "HEALTHY",
                 "ProtectedFromScaleIn": False}
                for i in self.cloud.instances if i.state not in (None, "Detached")]

    def _describe_instances(self, params):
        if not (wanted := members(params, "InstanceIds")):
            raise ApiError("ValidationError", "a listing of the whole account", violation=True)
        listed = self._members() if self.lists_instances else []
        return {"AutoScalingInstances": [m for m in listed if m["InstanceId"] in wanted]}

    def _describe_groups(self, params):
        if self.name not in members(params, "AutoScalingGroupNames"):
            return {"AutoScalingGroups": []}
        arn = self.cloud.arn("autoscaling", f"autoScalingGroup:0-0-0-0:autoScalingGroupName/{self.name}")
        return {"AutoScalingGroups": [{
            "AutoScalingGroupName": self.name, "AutoScalingGroupARN": arn, "MinSize": 1, "MaxSize": 4,
            "DesiredCapacity": 1, "AvailabilityZones": [self.cloud.instance.zone],
            "TargetGroupARNs": [group.arn for group in self.target_groups],
            "Instances": [] if params.get("IncludeInstances") == "false" else self._members(),
            **self.description}]}

    def _check_name(self, params):
        if required(params, "AutoScalingGroupName") != self.name:
            raise ApiError("ValidationError", f"Group {params['AutoScalingGroupName']} not found")

    def _describe_hooks(self, params):
        self._check_name(params)
        return {"LifecycleHooks": [
            {"LifecycleHookName": hook.name, "AutoScalingGroupName": self.name,
             "LifecycleTransition": hook.transition, "HeartbeatTimeout": hook.timeout,
             "GlobalTimeout": hook.global_timeout, "DefaultResult": hook.default} for hook in self.hooks]}

    def _open_action(self, params):
        self._check_name(params)
        wanted, name = required(params, "InstanceId"), required(params, "LifecycleHookName")
        for action in (a for i in self.cloud.instances if i.id == wanted for a in i.actions):
            if action.hook.name == name and not action.result:
                return action
        raise ApiError("ValidationError", f"No active Lifecycle Action found with instance ID {wanted}")

    def _heartbeat(self, params):
        self._open_action(params).heartbeats.append(time.time())
        return {}

    def _complete(self, params):
        if (result := params.get("LifecycleActionResult")) not in ("CONTINUE", "ABANDON"):
            raise ApiError("ValidationError", f"the result {result!r}", violation=True)
        self._open_action(params).close(result)
        self.tick()
        return {}
