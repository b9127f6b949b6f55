"""Kills the agent at one chosen write of its journal, and starts it again as systemd would."""
import json
import shutil
import signal

import pytest

from .waiting import wait_for


class Crash:
    """Starts the agent, to die just before its `write`th rename of the journal, or just `after` it."""

    def __init__(self, agent, write, after):
        if not shutil.which("strace"):
            pytest.skip("strace is missing: run tests/tools/strace")
        self.agent, self.happened = agent, False
        self.reports_under_way = set()  # The events of those that the dead agent may have been sending.
        self._trace = agent.root / "trace"
        self._trace.touch()
        # A signal is injected on entry. To die after the rename, the agent is held there for _tend().
        action = "delay_exit=500ms" if after else "signal=KILL"
        draft = agent.state_dir / ".journal.json.new"
        agent.launcher = ["strace", "-D", "-qq", "-o", self._trace, "-P", draft,
                          "-e", "trace=/^rename", "-e", f"inject=/^rename:{action}:when={write}"]
        agent.start(wait=False)
        agent.launcher = []

    def _tend(self):
        agent = self.agent
        if not self.happened and "DELAYED" in self._trace.read_text():
            agent.process.kill()
            agent.process.wait()
        if agent.process.poll() is not None:
            assert (agent.process.returncode, self.happened) == (-signal.SIGKILL, False)
            self.happened, agent.process = True, None
            agent.hooks.kill_leftovers()
            if agent.journal_file.exists():
                reports = json.loads(agent.journal_file.read_text())["reports"]
                self.reports_under_way = {report["event"] for report in reports}
            agent.start()

    def wait_for(self, condition, what):
        __tracebackhide__ = True
        return wait_for(lambda: self._tend() or condition(), what)

    def order(self, command, until=lambda status: True):
        """Gives a command until the agent lives to answer it. The status file may be the dead agent's."""
        __tracebackhide__ = True

        def answered():
            process = self.agent.spawn(command, "--json")
            self.wait_for(lambda: process.poll() is not None, f"the end of lastcall {command}")
            printed = self.agent.finish(process, expect=None).stdout
            return printed and until(status := json.loads(printed)) and status
        return self.wait_for(answered, f"the answer to lastcall {command}")

    def wait_phase(self, phase):
        __tracebackhide__ = True
        return self.order("status", lambda status: status["phase"] == phase)

    def finish(self):
        """By SIGKILL, as a leak check at exit cannot run under strace."""
        self._tend()
        process, self.agent.process = self.agent.process, None
        process.kill()
        process.wait()
