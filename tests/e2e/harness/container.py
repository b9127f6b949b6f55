"""A throwaway Debian system with a real systemd as PID 1.

Each container is an overlay on the image that tests/tools/container builds. It shares the tests' network
namespace, so whatever listens on loopback outside is in reach inside.
"""

import functools
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from .container_cgroups import Cgroups
from .tools import BINARY, REPOSITORY, TOOLS, require_tool

ROOTFS = TOOLS / "container/root"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

# Every process in the container starts with these, so none can fall back on AWS's real addresses.
CLOSED_ENDPOINTS = {
    "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:9",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}

# Runs in a mount namespace of its own, so its mounts end with the container.
LAUNCHER = """
set -e
mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/upper,workdir=$2/work" "$2/root"
mount -t tmpfs tmpfs /run
shift 2
exec systemd-nspawn --boot --quiet --register=no --keep-unit --console=pipe --link-journal=no \
    --resolv-conf=off --timezone=off "$@"
"""


class Container:
    """Made switched off. Files can be written and read, and the log read, whether it runs or not."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.image = ROOTFS
        self.name = f"lastcall-{uuid.uuid4().hex[:8]}"
        self.nspawn_options = []
        self._cgroups = Cgroups(self.name)
        self._nspawn = None
        self._init = None
        for part in ("upper/var/log/journal", "work", "root"):
            (self.folder / part).mkdir(parents=True)
        endpoints = " ".join(f"{name}={value}" for name, value in CLOSED_ENDPOINTS.items())
        self.write("/etc/systemd/system.conf.d/tests.conf", f"[Manager]\nDefaultEnvironment={endpoints}\n")
        self.write("/etc/hosts", "127.0.0.1 localhost\n")
        self.write("/etc/resolv.conf", "")

    # Power

    @property
    def running(self):
        return self._nspawn is not None and self._nspawn.poll() is None

    def boot(self, wait=True):
        """Starts the system and, with `wait`, returns once its start-up jobs are done."""
        assert not self.running
        command = ["unshare", "--mount", "sh", "-c", LAUNCHER, "launcher", self.image, self.folder,
                   "-D", self.folder / "root", "-M", self.name, *self.nspawn_options]
        with open(self.folder / "console.log", "ab") as console:
            self._nspawn = subprocess.Popen(self._cgroups.enter(command), env={"PATH": PATH},
                                            stdin=subprocess.DEVNULL, stdout=console, stderr=console)
        states = ("running", "degraded") if wait else ("running", "degraded", "starting")
        limit = time.monotonic() + 120
        while not (self._find_init() and self.output("systemctl is-system-running", check=False) in states):
            assert self.running and time.monotonic() < limit, (self.folder / "console.log").read_text()
            time.sleep(0.1)
        return self

    def poweroff(self, wait=True):
        """Asks through logind, as the power button does."""
        self.run("systemctl poweroff", check=False)  # The shutdown may end the command itself.
        if wait:
            self.wait_until_off()

    def reboot(self):
        """Comes back with the same disk and a new boot id."""
        self.run("systemctl reboot", check=False)
        self.wait_until_off()
        self.boot()

    def wait_until_off(self, timeout=120):
        self._nspawn.wait(timeout)
        self._init = None
        self._cgroups.remove()

    def destroy(self):
        """Pulls the plug and throws the disk away."""
        if self.running:
            if self._find_init():
                os.kill(self._init, signal.SIGKILL)
            else:
                self._nspawn.kill()
        if self._nspawn:
            self.wait_until_off()
        for part in ("upper", "work"):
            shutil.rmtree(self.folder / part)

    def _find_init(self):
        """The child of our nspawn that is systemd and PID 1 of its namespace."""
        pid = self._nspawn.pid
        try:
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                status = Path(f"/proc/{child}/status").read_text()
                if status.startswith("Name:\tsystemd") and re.search(r"^NSpid:.*\d\t1$", status, re.M):
                    self._init = int(child)
                    return True
        except (FileNotFoundError, ProcessLookupError):
            pass
        return False

    # Commands

    def run(self, command, check=True, input=None, env=None, timeout=120):
        """Runs a shell line, or a list of arguments, as root inside. Returns the CompletedProcess."""
        assert self.running and self._init, "the container is not running"
        arguments = ["sh", "-c", command] if isinstance(command, str) else [str(part) for part in command]
        done = subprocess.run(
            ["nsenter", "-t", str(self._init), "-m", "-u", "-i", "-p", "-C", "-r", "-w", *arguments],
            env={"PATH": PATH, "HOME": "/root", **CLOSED_ENDPOINTS, **(env or {})},
            input=input or b"", capture_output=True, timeout=timeout)
        done.stdout, done.stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        assert not check or done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def output(self, command, **options):
        return self.run(command, **options).stdout.strip()

    def show(self, unit, name):
        """One property of a unit, such as ActiveState."""
        return self.output(["systemctl", "show", "--value", "-p", name, unit])

    def journal(self, *options):
        """The log of every boot so far; takes journalctl's options."""
        command = ["journalctl", "-D", self.folder / "upper/var/log/journal", "-q", "-o", "short-precise"]
        return subprocess.run([*command, *options], capture_output=True, text=True, errors="replace").stdout

    # Files

    def write(self, path, content, mode=0o644):
        data = content.encode() if isinstance(content, str) else content
        if self.running:
            self.run(["install", "-D", "-m", f"{mode:o}", "/dev/stdin", path], input=data)
        else:
            target = self._on_disk(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            target.chmod(mode)

    def read(self, path):
        """The text of a file, or "" where there is none. Switched off, only files changed since the image."""
        if self.running:
            done = self.run(["cat", path], check=False)
            if done.returncode == 0:
                return done.stdout
        target = self._on_disk(path)
        return target.read_text() if target.is_file() else ""

    def copy(self, source, path):
        self.write(path, Path(source).read_bytes(), Path(source).stat().st_mode & 0o755)

    def _on_disk(self, path):
        # /bin, /lib and /sbin are links in the image, which a folder in the overlay would hide.
        return self.folder / "upper" / re.sub(r"^/(?=(s?bin|lib|lib64)/)", "/usr/", str(path)).lstrip("/")

    def copy_libraries(self, binary):
        """Brings in the shared libraries that `binary` needs and the image lacks."""
        for library in _libraries(str(binary)):
            if not (ROOTFS / library.lstrip("/")).exists():
                self.copy(library, library)

    def install_lastcall(self, binary=BINARY):
        """Puts the binary and the repository's units where a package would. Enables nothing."""
        self.copy(binary, "/usr/bin/lastcall")
        self.copy_libraries(binary)
        for unit in (REPOSITORY / "systemd").rglob("*"):
            if unit.is_file():
                self.copy(unit, f"/usr/lib/systemd/system/{unit.relative_to(REPOSITORY / 'systemd')}")


@functools.cache
def _libraries(binary):
    return re.findall(r"=> (/\S+)", subprocess.run(["ldd", binary], capture_output=True, text=True).stdout)


def require_containers():
    require_tool("container", ".specs")
    if os.geteuid() != 0 or not _only_loopback():
        pytest.skip("needs root and a network namespace with only loopback: run ./dev test")


def _only_loopback():
    # Some kernels put idle tunnel devices in every namespace, so ask which ones are up.
    up = subprocess.run(["ip", "-o", "link", "show", "up"], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^\d+: ([^:]+):", up, re.M) == ["lo"]


@pytest.fixture
def container(tmp_path):
    """A Container, switched off. Its log is shown when the test fails; a sanitizer's report fails it."""
    require_containers()
    machine = Container(tmp_path / "container")
    yield machine
    log = machine.journal()
    machine.destroy()
    print(log)
    # A panic is a Go server's, such as the kubelet's.
    assert not re.search(r"ERROR: \w+Sanitizer|(?<!panic): runtime error: ", log), "a sanitizer found a fault"
