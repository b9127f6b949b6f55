"""One container instance: the local ECS agent, and the ECS API's view of it."""
import json
import time
from dataclasses import dataclass, field

from .api import required
from .server import Reply, Server
from .signing import ApiError


@dataclass
class Task:
    id: str
    arn: str
    leaves: bool  # Whether DRAINING stops it. A standalone task, or one with no room elsewhere, stays.
    stop_takes: float
    service: str = None
    daemon: bool = False
    deregistration_delay: float = 0  # It is DEACTIVATING for so long before its signal, after StopTask too.
    containers: dict = field(default_factory=dict)  # Each DockerId, and a test of whether it has exited.
    requested: float = None

    def tell(self):
        self.requested = self.requested or time.time()

    def finish(self):
        self.tell()
        self.stop_takes = self.deregistration_delay = 0

    @property
    def told(self):
        """When the local agent was told to stop it."""
        due = self.requested and self.requested + self.deregistration_delay
        return due if due and time.time() >= due else None

    @property
    def stopped(self):
        if self.containers and all(exited() for exited in self.containers.values()):
            return True
        return bool(self.told) and time.time() >= self.told + self.stop_takes

    @property
    def last_status(self):
        if self.stopped:
            return "STOPPED"
        return "STOPPING" if self.told else "DEACTIVATING" if self.requested else "RUNNING"


class Ecs(Server):
    """The server is the local agent; its `faults` are keyed by path."""

    def __init__(self, cloud, cluster="shop"):
        self.cloud, self.cluster = cloud, cluster
        self.arn = cloud.arn("ecs", f"container-instance/{cluster}/0123456789abcdef")
        self.registered = True
        self.status = "ACTIVE"
        self.failures = 0  # So many state updates answer 200 with a failure in the body.
        self.tasks = []
        self.old_arns = []
        self.old_ones_linger = True
        cloud.api.handlers.update({"ecs:DescribeContainerInstances": self._describe,
                                   "ecs:UpdateContainerInstancesState": self._update,
                                   "ecs:DescribeTasks": self._describe_tasks,
                                   "ecs:DescribeServices": self._describe_services,
                                   "ecs:StopTask": self._stop_task})
        super().__init__(clock=cloud.now)

    def add_task(self, id, leaves=True, stop_takes=0.5, **more):
        arn = self.cloud.arn("ecs", f"task/{self.cluster}/{id}")
        self.tasks.append(Task(id, arn, leaves, stop_takes, **{"service": "web" if leaves else None, **more}))
        return self.tasks[-1]

    def register_anew(self):
        """As an agent does that has lost its data. The old container instance lingers, with no task."""
        self.old_arns.append(self.arn)
        self.arn += "0"

    def set_status(self, status):
        self.status = status
        for task in self.tasks:
            if status == "DRAINING" and task.leaves:
                task.tell()

    def respond(self, request):
        if fault := self.faults.take(request.path):
            return fault
        if request.path == "/v1/metadata":
            return Reply(body=json.dumps({"Cluster": self.cluster, "Version": "Amazon ECS Agent - v1.90.0",
                                          "ContainerInstanceArn": self.arn if self.registered else None}))
        if request.path == "/v1/tasks":
            return Reply(body=json.dumps({"Tasks": [
                {"Arn": task.arn, "DesiredStatus": "STOPPED" if task.told else "RUNNING",
                 "KnownStatus": "STOPPED" if task.stopped else "RUNNING", "Family": "app", "Version": "1",
                 "Containers": [{"DockerId": id, "Name": "main"} for id in task.containers]}
                for task in self.tasks]}))
        return Reply(404)

    def _check_cluster(self, params):
        if params.get("cluster") not in (self.cluster, self.cloud.arn("ecs", f"cluster/{self.cluster}")):
            raise ApiError("ClusterNotFoundException", f"cluster {params.get('cluster')!r}", violation=True)

    def _describe(self, params):
        self._check_cluster(params)
        if required(params, "containerInstances") != [self.arn]:
            raise ApiError("InvalidParameterException", "another container instance", violation=True)
        return {"failures": [], "containerInstances": [{
            "containerInstanceArn": self.arn, "ec2InstanceId": self.cloud.instance.id, "status": self.status,
            "runningTasksCount": sum(not task.told for task in self.tasks)}]}

    def _update(self, params):
        if params.get("containerInstances") == ["0" * 32]:  # How doctor tries the permission.
            self._check_cluster(params)
            return {"containerInstances": [], "failures": [{"arn": "0" * 32, "reason": "MISSING"}]}
        if (arn := required(params, "containerInstances")[0]) in self.old_arns:
            if not self.old_ones_linger:
                return {"containerInstances": [], "failures": [{"arn": arn, "reason": "MISSING"}]}
            return {"failures": [],
                    "containerInstances": [{"containerInstanceArn": arn, "status": params["status"]}]}
        self._describe(params)
        if params.get("status") not in ("ACTIVE", "DRAINING"):
            raise ApiError("InvalidParameterException", f"status {params.get('status')!r}", violation=True)
        if self.failures:
            self.failures -= 1
            return {"containerInstances": [], "failures": [{"arn": self.arn, "reason": "MISSING"}]}
        self.set_status(params["status"])
        return self._describe(params)

    def _describe_tasks(self, params):
        self._check_cluster(params)
        if not 1 <= len(required(params, "tasks")) <= 100:
            raise ApiError("InvalidParameterException", "tasks must have 1 to 100 entries", violation=True)
        return {"failures": [], "tasks": [
            {"taskArn": task.arn, "lastStatus": task.last_status,
             "desiredStatus": "STOPPED" if task.requested else "RUNNING",
             "group": f"service:{task.service}" if task.service else "family:app"}
            for task in self.tasks if task.arn in params["tasks"]]}

    def _describe_services(self, params):
        self._check_cluster(params)
        if not 1 <= len(required(params, "services")) <= 10:
            raise ApiError("InvalidParameterException", "services must have 1 to 10 entries", violation=True)
        daemons = {task.service: task.daemon for task in self.tasks}
        return {"failures": [], "services": [
            {"serviceName": name, "schedulingStrategy": "DAEMON" if daemons[name] else "REPLICA"}
            for name in params["services"] if name in daemons]}

    def _stop_task(self, params):
        self._check_cluster(params)
        for task in self.tasks:
            if required(params, "task") in (task.id, task.arn):
                task.tell()
                return {"task": {"taskArn": task.arn, "desiredStatus": "STOPPED", "lastStatus": "RUNNING"}}
        raise ApiError("InvalidParameterException", "The referenced task was not found.")
