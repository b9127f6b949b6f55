"""Kills the agent at one chosen write of its journal, and starts it again as systemd would."""
import json
import signal

from .syscalls import trace
from .waiting import wait_for


class Crash:
    """Starts the agent, to die just before its `write`th rename of the journal, or just `after` it."""

    def __init__(self, agent, write, after):
        self.agent, self.happened = agent, False
        self.reports_under_way = set()  # The events of those that the dead agent may have been sending.
        self.had_episode = True  # Whether the journal had one at the crash.
        draft = agent.state_dir / ".journal.json.new"
        # Writes come from several threads, and strace counts for each. So it only holds them,
        # and _tend() counts.
        self._trace = trace(agent, "-P", draft, "-e", "trace=/^rename",
                            "-e", f"inject=/^rename:delay_{'exit' if after else 'enter'}=100ms")
        self._write = write
        agent.start(wait=False)
        agent.launcher = []

    def _tend(self):
        agent = self.agent
        if not self.happened and self._trace.read_text().count("rename") >= self._write:
            agent.process.kill()
            agent.process.wait()
        if agent.process.poll() is not None:
            assert (agent.process.returncode, self.happened) == (-signal.SIGKILL, False)
            self.happened, agent.process = True, None
            agent.hooks.kill_leftovers()
            journal = json.loads(agent.journal_file.read_text()) if agent.journal_file.exists() else {}
            self.reports_under_way = {report["event"] for report in journal.get("reports", [])}
            self.had_episode = bool(journal.get("episode") or journal.get("last_episode"))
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
        self._tend()
        process, self.agent.process = self.agent.process, None
        process.kill()
        process.wait()
