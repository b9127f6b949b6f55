"""The agent as an installed service in a container, on the stand-in cloud.

A test file asks for the `host` fixture with `pytest_plugins = "harness.container_host"`.
"""

import json
import os

import pytest

from .waiting import WAIT_TIMEOUT, wait_for

pytest_plugins = "harness.container"

RECORD = "/var/log/record"
EVENTS = "/var/log/events"
SLOW_STOP = "ExecStop=sh -c 'until [ -e /run/go ]; do sleep 0.1; done'"


def work(name, stop_takes=0, signal="TERM"):
    """A script for `Host.events`: "up", "signal", and "down" after `stop_takes` seconds. None is never."""
    def note(what):
        return f"echo {name} {what} $(date +%s) >>{EVENTS}"
    ending = "" if stop_takes is None else f"; sleep {stop_takes}; {note('down')}; exit 0"
    return f"stop() {{ {note('signal')}{ending}; }}; trap stop {signal}; {note('up')}; " \
           "while :; do sleep 1 & wait; done"


class Host:
    """Hooks and units append lines to one record, which thus shows their order, across boots too."""

    def __init__(self, container, instance):
        self.container = container
        container.install_lastcall()
        sanitizers = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.env = {**instance.environment(), **sanitizers}
        container.write("/etc/lastcall/environment", "".join(f"{k}={v}\n" for k, v in self.env.items()))
        container.write("/usr/bin/record", f'#!/bin/sh\necho "$*" >>{RECORD}\n', 0o755)

    def configure(self, toml):
        self.container.write("/etc/lastcall/config.toml", toml)

    def hook(self, stage, body=None, name="10-test"):
        body = body or 'record "$LASTCALL_STAGE" "$LASTCALL_NOTICE"'
        self.container.write(f"/etc/lastcall/hooks/{stage}.d/{name}", f"#!/bin/sh\n{body}\n", 0o755)

    def unit(self, name, *lines):
        """A service that records its start and stop. `lines` go first in its [Service] section."""
        self.container.write(f"/etc/systemd/system/{name}", "\n".join([
            "[Service]", *lines, "ExecStartPre=record start %n", "ExecStart=sleep infinity",
            "ExecStop=record stop %n", "[Install]", "WantedBy=multi-user.target", ""]))

    def boot(self, *units):
        """Boots, and enables and starts these units and then the agent."""
        self.container.boot()
        for names in (units, ["lastcall.service"]):
            if names:
                self.systemctl("enable", "--now", *names)
        wait_for(lambda: self.state("lastcall-shutdown.service") == "active")
        return self

    def systemctl(self, *words):
        return self.container.output(["systemctl", *words])

    def state(self, unit):
        return self.container.show(unit, "ActiveState")

    def lastcall(self, *words):
        return self.container.output(["lastcall", *words], env=self.env)

    def begin_drain(self):
        """`lastcall drain` itself waits for the end."""
        self.container.run("lastcall drain >/dev/null 2>&1 &", env=self.env)

    def record(self):
        return self.container.read(RECORD).splitlines()

    def wait_record(self, line, count=1):
        wait_for(lambda: self.record().count(line) >= count, f"{line!r} in the record")

    def status(self):
        return json.loads(self.container.read("/run/lastcall/status.json") or "{}")

    def waiting(self):
        return [item["name"] for item in self.status().get("waiting", [])]

    def wait_phase(self, phase, timeout=WAIT_TIMEOUT):
        __tracebackhide__ = True
        return wait_for(lambda: (status := self.status()).get("phase") == phase and status, phase, timeout)

    def events(self, name=None, what=None):
        """Each as (name, what, time in whole seconds), in order."""
        found = [line.split() for line in self.container.read(EVENTS).splitlines()]
        return [(each, event, int(time)) for each, event, time in found
                if name in (None, each) and what in (None, event)]

    def names(self, what):
        return [name for name, _, _ in self.events(what=what)]

    def wait_event(self, name, what, count=1, **options):
        """Returns its time."""
        __tracebackhide__ = True
        return wait_for(lambda: self.events(name, what)[count - 1:], f"{name} {what}", **options)[0][2]

    def problems(self):
        return {problem["name"]: problem for problem in self.status()["problems"]}

    def doctor(self):
        report = self.container.output(["lastcall", "doctor", "--json"], env=self.env, check=False)
        return {check["id"]: check for check in json.loads(report)["checks"]}

    def signal(self, unit, name):
        self.systemctl("kill", "--kill-whom=main", f"--signal={name}", unit)


@pytest.fixture
def host(cloud, container):
    """A Host, switched off."""
    return Host(container, cloud.instance)
