"""A stand-in for a container engine, for bad replies and large numbers. engines.py has real ones."""
import json
import secrets
import threading
import time
import urllib.parse
from dataclasses import dataclass, field

from .server import Reply, Server


@dataclass
class Container:
    name: str
    stop_takes: float
    stop_timeout: int
    labels: dict
    id: str = field(default_factory=lambda: secrets.token_hex(32))
    starts: int = 1
    signalled: float = None
    timeout_given: int = None

    def exited(self):
        return bool(self.signalled) and time.time() >= self.ends()

    def ends(self):
        return self.signalled + min(self.stop_takes, self.timeout_given)

    def state(self):
        return "exited" if self.exited() else "running"


def _json(value, status=200):
    return Reply(status, json.dumps(value))


class Engine(Server):
    """`faults` are keyed by "list", "inspect", "stop" or "start"."""

    def __init__(self, path):
        self.containers = {}
        self._closing = threading.Event()
        super().__init__(str(path))

    def add(self, name, stop_takes=0.2, stop_timeout=10, labels=None):
        container = Container(name, stop_takes, stop_timeout, labels or {})
        self.containers[container.id] = container
        return container

    def close(self):
        self._closing.set()
        super().close()

    def respond(self, request):
        url = urllib.parse.urlsplit(request.path)
        _, _, id, *rest = url.path.split("/")
        action = "list" if not rest else "inspect" if rest == ["json"] else rest[0]
        if fault := self.faults.take(action):
            return fault
        if action == "list":
            return _json([{"Id": each.id, "Names": ["/" + each.name], "State": "running", "Image": "app",
                           "Labels": each.labels}
                          for each in list(self.containers.values()) if not each.exited()])
        if id not in self.containers:
            return _json({"message": f"No such container: {id}"}, 404)
        return getattr(self, "_" + action)(self.containers[id], dict(urllib.parse.parse_qsl(url.query)))

    def _inspect(self, container, _):
        killed = container.exited() and container.stop_takes > container.timeout_given
        return _json({"State": {"Status": container.state(), "StartedAt": str(container.starts),
                                "ExitCode": 137 if killed else 0},
                      "Config": {"StopTimeout": container.stop_timeout}, "HostConfig": {"AutoRemove": False}})

    def _stop(self, container, query):
        if container.exited():
            return Reply(304)
        if not container.signalled:
            container.timeout_given = int(query.get("t", container.stop_timeout))
            container.signalled = time.time()
        self._closing.wait(container.ends() - time.time())
        return Reply(204)

    def _start(self, container, _):
        container.signalled = None
        container.starts += 1
        return Reply(204)
