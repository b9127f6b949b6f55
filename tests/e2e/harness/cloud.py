"""A strict stand-in for AWS on loopback.

    cloud.imds       the first instance's metadata: spot(), rebalance(), maintenance(), faults
    cloud.group      its Auto Scaling group: add_hook(), scale_in(), launch()
    cloud.elb        add_target_group()
    cloud.api        deny(), throttle(), fail(), faults, refuse()
    cloud.calls()    what was called, and when
"""
import contextlib
import tempfile
import threading
import time
from pathlib import Path

from .api import Api
from .autoscaling import Group
from .ec2 import Ec2
from .ecs import Ecs
from .elb import LoadBalancing
from .eventbridge import EventBridge
from .imds import Imds
from .server import self_signed
from .waiting import wait_for


class Instance:
    def __init__(self, cloud, number, host):
        self.cloud = cloud
        self.id, self.type, self.zone = f"i-0abc{number:013x}", "m7g.large", cloud.region + "a"
        self.state = None  # Its LifecycleState; None outside the group.
        self.actions = []  # Each lifecycle action that it has met, open or closed.
        self.imds = Imds(self, host)

    def environment(self):
        """What points a program on this instance at the stand-in."""
        variables = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": self.imds.url,
                     "AWS_ENDPOINT_URL": self.cloud.api.url}
        if self.cloud.certificate:
            variables["AWS_CA_BUNDLE"] = str(self.cloud.certificate)
        return variables

    def action(self, hook="lastcall-terminate"):
        """The latest lifecycle action of that hook, once there is one."""
        return wait_for(lambda: [action for action in self.actions if action.hook.name == hook])[-1]

    def wait_result(self, hook="lastcall-terminate"):
        action = self.action(hook)
        return wait_for(lambda: action.result, f"the end of lifecycle hook {hook}")


class Cloud:
    account = "123456789012"

    def __init__(self, region="eu-west-1", ipv6=False, tls=False):
        self.region = region
        self.skew = 0  # How far the cloud's clock is ahead of this machine's.
        self.violations = []  # Requests that no correct client sends. Any of them fails the test.
        self.lock = threading.RLock()
        self.instances = []
        self.ecs = self.certificate = context = None
        self._metadata_host = "::1" if ipv6 else "127.0.0.1"
        self._cleanup = contextlib.ExitStack()
        if tls:
            folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
            context, self.certificate = self_signed(Path(folder))
        self.api = self._cleanup.enter_context(Api(self, context))
        self.group = Group(self, "web & api/blue")  # Needs escaping in both forms and XML.
        self.elb = LoadBalancing(self)
        self.ec2 = Ec2(self)
        self.events = EventBridge(self)
        self.instance = self.add_instance()
        self.imds = self.instance.imds
        self._closed = threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def now(self):
        return time.time() + self.skew

    def arn(self, service, resource):
        return f"arn:aws:{service}:{self.region}:{self.account}:{resource}"

    def add_instance(self):
        """Another instance in service, with its own metadata server."""
        instance = Instance(self, len(self.instances) + 1, self._metadata_host)
        self._cleanup.enter_context(instance.imds)
        self.instances.append(instance)
        self.group.place("InService", instance)
        return instance

    def add_ecs(self):
        """Makes the first instance a container instance. Give its url to ecs.agent_endpoint."""
        self.ecs = self._cleanup.enter_context(Ecs(self))
        return self.ecs

    def calls(self, action="", result=None):
        """Calls by IAM action ("ecs:StopTask"), by name ("StopTask") or by service ("ecs")."""
        return [call for call in list(self.api.calls)
                if action in ("", call.action, *call.action.split(":")) and result in (None, call.result)]

    def writes(self):
        return [call for call in self.calls() if ":Describe" not in call.action]

    def evidence(self):
        lines = [f"{time.strftime('%T', time.gmtime(call.time))}.{int(call.time % 1 * 1000):03} "
                 f"{call.action} {call.params} -> {call.result}" for call in self.calls()[-60:]]
        return [("AWS calls", "\n".join(lines))]

    def _keep_time(self):
        while not self._closed.wait(0.05):
            with self.lock:
                self.group.tick()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._cleanup.close()
