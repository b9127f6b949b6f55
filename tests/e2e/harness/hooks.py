"""Hook scripts that record each of their runs."""
import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from .waiting import wait_for

# The kernel's copy of the environment is the one that the agent passed, with nothing added by the shell.
_SCRIPT = """#!/bin/sh
started=$(date +%s.%N)
cat /proc/$$/environ > {records}/$$.env
echo "{name} $$ $started" >> {records}/runs
{body}
"""


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@dataclass
class Run:
    name: str  # "drain/10-save"
    pid: int
    started: float
    env: dict


class Hook:
    def __init__(self, hooks, name, path):
        self._hooks, self.name, self.path = hooks, name, path
        self.gate = hooks.records / (name.replace("/", "-") + ".open")

    @property
    def runs(self):
        return [run for run in self._hooks.runs() if run.name == self.name]

    def wait(self, count=1):
        """Returns the hook's `count`th run, once that has started."""
        return wait_for(lambda: self.runs[count - 1:], f"run {count} of hook {self.name}")[0]

    def release(self):
        """Lets a blocking hook end, now and in later runs."""
        self.gate.touch()


class Hooks:
    def __init__(self, folder, records):
        self.folder, self.records = folder, records
        folder.mkdir(0o755)
        records.mkdir()
        (records / "runs").touch()

    def add(self, stage, body="", name="10-test", blocking=False):
        hook = Hook(self, f"{stage}/{name}", self.folder / f"{stage}.d" / name)
        if blocking:
            body = f"while [ -d {self.records} ] && [ ! -e '{hook.gate}' ]; do sleep 0.1; done\n{body}"
        hook.path.parent.mkdir(0o755, exist_ok=True)
        hook.path.write_text(_SCRIPT.format(records=self.records, name=hook.name, body=body))
        hook.path.chmod(0o755)
        return hook

    def runs(self):
        runs = []
        for line in (self.records / "runs").read_text().splitlines():
            name, pid, started = line.rsplit(" ", 2)
            pairs = (self.records / f"{pid}.env").read_text().split("\0")[:-1]
            runs.append(Run(name, int(pid), float(started), dict(pair.split("=", 1) for pair in pairs)))
        return runs

    def kill_leftovers(self):
        """Ends the hooks that outlived their agent. The command line shows that an id is still theirs."""
        for run in self.runs():
            with contextlib.suppress(OSError):
                if bytes(self.folder) in Path(f"/proc/{run.pid}/cmdline").read_bytes():
                    os.killpg(run.pid, signal.SIGKILL)
