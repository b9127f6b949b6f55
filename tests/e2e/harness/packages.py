"""What ./dev dist made."""
import platform
import re
import subprocess

import pytest

from .tools import REPOSITORY
from .waiting import wait_for

PACKAGING = REPOSITORY / "packaging"
DIST = REPOSITORY / "dist"
ARCH = platform.machine()
ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}


def output(*command, **options):
    __tracebackhide__ = True
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def shipped(pattern, folder=DIST):
    found = sorted(folder.glob(pattern))
    if not found:
        pytest.skip(f"{folder / pattern} is missing: run ./dev dist")
    return found[-1]


def package(kind, arch=ARCH, folder=DIST):
    return shipped(f"lastcall*{ARCHES[arch] if kind == 'deb' else arch}.{kind}", folder)


def checksum(path):
    sums = (path.parent / "SHA256SUMS").read_text()
    return re.search(rf"^(\w+)  {re.escape(path.name)}$", sums, re.M)[1]


def put(container, path):
    """Copies a file into the container, and returns its path there."""
    container.copy(path, f"/root/{path.name}")
    return f"/root/{path.name}"


def point_at(container, cloud):
    """Has the service, once it is installed, watch the stand-in."""
    container.write("/etc/lastcall/environment",
                    "".join(f"{name}={value}\n" for name, value in cloud.instance.environment().items()))


def wait_active(container, unit="lastcall.service"):
    wait_for(lambda: container.show(unit, "ActiveState") == "active", f"{unit} to be active")


def install_shared_files(folder):
    """Installs all but the binary and the units, as the packages have them. Returns the root of that tree."""
    (folder / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.25)\nproject(test NONE)\ninclude("{PACKAGING}/install.cmake")\n')
    output("cmake", "-S", folder, "-B", folder / "build", "-GNinja", "-DCMAKE_INSTALL_PREFIX=/usr")
    output("env", f"DESTDIR={folder}/root", "cmake", "--install", folder / "build")
    return folder / "root"
