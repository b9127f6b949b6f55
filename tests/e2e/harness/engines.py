"""Real Docker and Podman inside a test's own container, from an image that has Slurm too.

A test file asks for the fixtures with `pytest_plugins = "harness.engines"`.
"""
import json

import pytest

from .container import require_containers
from .container_cgroups import WRITABLE_CGROUPS
from .container_host import work
from .container_image import busybox_image
from .tools import TOOLS, require_tool

pytest_plugins = "harness.container_host"

IMAGE = "localhost/busybox:test"

_PODMAN = """[containers]
default_sysctls = []
default_ulimits = []
[engine]
cgroup_manager = "cgroupfs"
runtime = "runc"
"""
_PODMAN_STORAGE = """[storage]
driver = "vfs"
runroot = "/run/containers/storage"
graphroot = "/var/lib/containers/storage"
"""


def use_engines_image(container):
    """For a container that is switched off."""
    require_containers()
    require_tool("container-engines", ".specs")
    container.image = TOOLS / "container-engines/root"
    # dockerd sets `lo` up, even where it is up. The network namespace is the tests' own.
    container.nspawn_options += ["--capability=CAP_NET_ADMIN", "--system-call-filter=@keyring bpf",
                                 "--tmpfs=/var/lib/docker", "--tmpfs=/var/lib/containerd",
                                 "--tmpfs=/var/lib/containers"]
    container.write("/usr/local/bin/writable-cgroups", f"#!/bin/sh -e\n{WRITABLE_CGROUPS}\n", 0o755)


class RealEngine:
    """dockerd or Podman. Neither is given a network to manage."""

    def __init__(self, host, program):
        use_engines_image(host.container)
        self.host, self.program = host, program
        self.unit = {"docker": "docker.service", "podman": "podman.socket"}[program]
        # With no bridge, dockerd's default is no network. That avoids a deadlock in 20.10's network code.
        self.run_options = ["-d", "-v", "/var/log:/var/log"] + ["--network=host"] * (program == "podman")
        self.settings = {"iptables": False, "ip-forward": False, "bridge": "none", "storage-driver": "vfs",
                         "exec-opts": ["native.cgroupdriver=cgroupfs"]}
        host.container.write("/root/image.tar", busybox_image(IMAGE))
        host.container.write("/etc/containers/storage.conf", _PODMAN_STORAGE)
        host.container.write("/etc/containers/containers.conf", _PODMAN)

    def boot(self, toml="docker.enabled = true"):
        self.host.container.write("/etc/docker/daemon.json", json.dumps(self.settings))
        self.host.configure(toml)
        self.host.boot()
        self.host.container.run("writable-cgroups")
        self.host.systemctl("enable", "--now", self.unit)
        self("load", "-i", "/root/image.tar")
        return self

    def __call__(self, *words):
        return self.host.container.output([self.program, *words])

    def run(self, name, *options, **behaviour):
        """Returns the container's id once its script is up."""
        before = len(self.host.events(name, "up"))
        id = self("run", *self.run_options, "--name", name, *options,
                  IMAGE, "/bin/busybox", "sh", "-c", work(name, **behaviour))
        self.host.wait_event(name, "up", before + 1)
        return id

    def running(self):
        return sorted(self("ps", "--format", "{{.Names}}").split())


@pytest.fixture
def docker(host):
    return RealEngine(host, "docker")


@pytest.fixture(params=["docker", pytest.param("podman", marks=pytest.mark.full)])
def each_engine(request, host):
    return RealEngine(host, request.param)
