"""Applications that take holds. Test files ask with `pytest_plugins = "harness.holders"`."""
import os
import subprocess

import pytest

from .tools import BINARY
from .waiting import wait_for

NOBODY = 65534


class Applications:
    def __init__(self, agent):
        self.agent, self._started = agent, []
        agent.root.chmod(0o755)
        self._binary = os.open(BINARY, os.O_RDONLY)  # Another user may not be able to reach it by its path.

    def spawn(self, command, *words, **popen):
        """`lastcall hold` or `wait`, with a pipe on each of its standard files."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        if "user" in popen:
            popen = {"executable": f"/proc/self/fd/{self._binary}", "pass_fds": [self._binary],
                     "group": popen["user"], "extra_groups": [], **popen}
        self._started.append(subprocess.Popen(
            [BINARY, command, "--run-dir", self.agent.run_dir, *words], env=self.agent.env, text=True,
            **{"cwd": self.agent.root, **pipes, **popen}))
        return self._started[-1]

    def run(self, *words, expect=0, **popen):
        __tracebackhide__ = True
        return self.agent.finish(self.spawn(*words, **popen), expect)

    def job(self, *options, before="", **popen):
        """A job under a hold. It has started, and runs until its input is closed."""
        holder = self.spawn("hold", *options, "--", "sh", "-c", f"{before}\necho started; exec cat", **popen)
        assert holder.stdout.readline() == "started\n", holder.stderr.read()
        return holder

    def waiter(self, *options, **popen):
        """A `lastcall wait` that has gone to sleep."""
        waiter = self.spawn("wait", *options, **popen)
        wait_for(lambda: is_asleep(waiter))
        return waiter

    def close(self):
        for process in self._started:
            process.kill()
            with process:
                pass
        os.close(self._binary)


def is_asleep(process):
    """It asks as the process's own user, because root in a container may not look into another's."""
    owner = os.stat(f"/proc/{process.pid}")
    return b"sigtimedwait" in subprocess.check_output(["cat", f"/proc/{process.pid}/wchan"],
                                                      user=owner.st_uid, group=owner.st_gid)


def wake_ups(process):
    with open(f"/proc/{process.pid}/status") as file:
        return sum(int(line.split()[1]) for line in file if "ctxt_switches" in line)


@pytest.fixture
def apps(agent):
    applications = Applications(agent)
    yield applications
    applications.close()
