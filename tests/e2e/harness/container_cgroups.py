"""Keeps a container's control groups in a subtree of its own, on cgroup v1, v2 or both."""

import os
import shlex
import time
from pathlib import Path

# For a runtime inside a container, on cgroup v1. These mounts show only the container's own subtree.
WRITABLE_CGROUPS = """for point in $(awk '$3 == "cgroup" { print $2 }' /proc/mounts); do
  mount -o remount,bind,rw "$point"
done"""


def _own_groups():
    """The folder of this process's group in each mounted hierarchy."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        for _, point, kind, options, *_ in mounts:
            v1 = kind == "cgroup" and set(controllers.split(",")) <= set(options.split(","))
            if v1 or (kind == "cgroup2" and not controllers):
                yield Path(point + group)
                break


class Cgroups:
    """nspawn makes its groups under the one that it starts in, so each container starts in a new one."""

    def __init__(self, name):
        self._groups = [parent / name for parent in _own_groups()]

    def enter(self, command):
        """Makes the groups, and returns `command` wrapped so that it runs in them."""
        for group in self._groups:
            group.mkdir(exist_ok=True)
            for setting in ("cpuset.cpus", "cpuset.mems"):  # On v1 a new cpuset is empty and admits nobody.
                if (group / "tasks").exists() and (group / setting).exists():
                    (group / setting).write_text((group.parent / setting).read_text())
        moves = "".join(f"echo $$ >{shlex.quote(str(group))}/cgroup.procs; " for group in self._groups)
        return ["sh", "-ec", moves + 'exec "$@"', "enter", *command]

    def limit_memory(self, size):
        """Call it after enter()."""
        files = [group / name for group in self._groups for name in ("memory.limit_in_bytes", "memory.max")]
        [limit] = [file for file in files if file.exists()]
        limit.write_text(str(size))

    def remove(self):
        limit = time.monotonic() + 30
        for group in self._groups:
            while group.exists():
                try:
                    for folder, _, _ in os.walk(group, topdown=False):
                        os.rmdir(folder)
                except OSError:  # Busy until the kernel has reaped the last process.
                    if time.monotonic() > limit:
                        raise
                    time.sleep(0.05)
