"""Runs the real binary in folders of its own, with an environment that reaches only loopback."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import urllib.parse
import uuid
from pathlib import Path

from .hooks import Hooks
from .imds import SPOT
from .tools import BINARY
from .waiting import WAIT_TIMEOUT, wait_for

STAGES = ("launch", "notice", "pre-drain", "drain", "post-drain", "resume")
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_INHERITED = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, default=str)


class Agent:
    def __init__(self, instance):
        self.instance = instance
        # Not pytest's tmp_path, which is too long for the path of a socket.
        self.root = Path(tempfile.mkdtemp(prefix="lastcall-"))
        self.state_dir, self.run_dir = self.root / "state", self.root / "run"
        self.config_file, self.journal_file = self.root / "config.toml", self.state_dir / "journal.json"
        self.status_file = self.run_dir / "status.json"
        self.hooks = Hooks(self.root / "hooks", self.root / "records")
        self.hook = self.hooks.add
        self.settings = {}
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(self.root), "LANG": "C.UTF-8",
                    "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.root}/no-bus", **instance.environment(),
                    **{name: os.environ[name] for name in _INHERITED if name in os.environ}}
        self.launcher = []  # A command that each run goes through, and that ends by executing it.
        self.process = None
        self._spawned = []
        self._log = open(self.root / "log", "a+b")
        self._final_log = None
        self.configure({})

    def configure(self, settings):
        """Adds settings by dotted key to the configuration file: {"spot.interval": "100ms"}."""
        self.settings.update(settings)
        self.write_config("".join(f"{key} = {_toml(value)}\n" for key, value in self.settings.items()))

    def write_config(self, text, name="config.toml"):
        path = self.root / name
        path.parent.mkdir(0o755, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        path.chmod(0o644)
        return path

    def hook_every_stage(self):
        return {stage: self.hook(stage) for stage in STAGES}

    def stages_run(self):
        return [run.name.split("/")[0] for run in self.hooks.runs()]

    def options(self):
        overrides = {"agent.state_dir": self.state_dir, "agent.run_dir": self.run_dir,
                     "hooks.dir": self.hooks.folder}
        # Left to "auto", these would find a kubelet or an ECS agent on the machine that runs the tests.
        for section in ("kubernetes", "ecs"):
            if not any(key.startswith(section) for key in self.settings):
                overrides[section + ".enabled"] = "false"
        # So would doctor's search for an engine or a Nomad client.
        if not any(key.startswith("nomad") for key in self.settings):
            overrides["nomad.enabled"] = "false"
        if "docker.socket" not in self.settings:
            overrides["docker.socket"] = self.root / "no-engine"
        return ["--config", self.config_file] + [
            word for key, value in overrides.items() for word in ("--set", f"{key}={value}")]

    def spawn(self, *words, bare=False, **popen):
        """Starts a command in the background. Unless `bare`, it gets this agent's configuration."""
        for name in ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL"):
            host = urllib.parse.urlsplit(self.env[name]).hostname
            assert host in ("127.0.0.1", "::1"), "tests stay on loopback"
        ours = [] if bare else self.options()
        # A test's own --set comes last, so that it wins.
        cut = words.index("--set") if "--set" in words else len(words)
        popen = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
        command = [*self.launcher, BINARY, *words[:cut], *ours, *words[cut:]]
        self._spawned.append(subprocess.Popen(command, env=self.env, cwd=self.root, text=True,
                                              errors="replace", **popen))
        return self._spawned[-1]

    @staticmethod
    def finish(process, expect=0):
        """Waits for a spawned command, and checks its exit status unless `expect` is None."""
        __tracebackhide__ = True
        out, err = process.communicate(timeout=WAIT_TIMEOUT)
        assert not _SANITIZER_REPORT.search(err or ""), err
        assert expect in (None, process.returncode), f"exit status {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def cli(self, *words, expect=0, **options):
        __tracebackhide__ = True
        return self.finish(self.spawn(*words, **options), expect)

    def json(self, *words, expect=0):
        return json.loads(self.cli(*words, "--json", expect=expect).stdout)

    def start(self, settings=None, wait=True, **popen):
        """Starts `lastcall run`, and waits until its control socket listens."""
        assert not self.process, "already running"
        if settings:
            self.configure(settings)
        self.process = self.spawn("run", **{"stdout": self._log, "stderr": self._log, **popen})
        if wait:
            self.wait_for(self._listens, "the control socket")
        return self

    def _listens(self):
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.state_dir / "control.sock")) == 0 and self.status_file.exists()

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        assert process.poll() is None, f"the agent had died with status {process.returncode}"
        process.send_signal(how)
        assert process.wait(WAIT_TIMEOUT) == (-how if how == signal.SIGKILL else 0)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    def power_off(self):
        """Leaves the folders as the next boot finds them: another boot id, and nothing in /run."""
        self.kill()
        self.hooks.kill_leftovers()
        shutil.rmtree(self.run_dir)
        if self.journal_file.exists():
            self.edit_journal(boot_id=str(uuid.uuid4()))

    def reboot(self):
        self.power_off()
        self.start()

    def edit_journal(self, **fields):
        self.journal_file.write_text(json.dumps({**json.loads(self.journal_file.read_text()), **fields}))

    def status(self):
        """The status file. json("status") asks the agent itself."""
        return json.loads(self.status_file.read_text())

    def waiting(self):
        return [item["name"] for item in self.status()["waiting"]]

    def problems(self):
        return {problem["name"]: problem for problem in self.status()["problems"]}

    def log(self):
        return self._final_log if self._log.closed else (self.root / "log").read_text(errors="replace")

    def wait_for(self, condition, what=None, timeout=WAIT_TIMEOUT):
        """As waiting.wait_for, but fails at once where the agent dies."""
        __tracebackhide__ = True

        def checked():
            assert self.process.poll() is None, f"the agent died with status {self.process.returncode}"
            return condition()
        checked.__wrapped__ = condition
        return wait_for(checked, what, timeout)

    def wait_status(self, timeout=WAIT_TIMEOUT, **fields):
        """Returns the first status that has these values."""
        __tracebackhide__ = True

        def matching():
            status = self.status()
            return all(status.get(key) == value for key, value in fields.items()) and status
        return self.wait_for(matching, f"a status with {fields}", timeout)

    def wait_phase(self, phase, timeout=WAIT_TIMEOUT):
        __tracebackhide__ = True
        return self.wait_status(timeout, phase=phase)

    def wait_reports(self):
        """Waits until no report is left to deliver. The status file could be from before the last one."""
        __tracebackhide__ = True
        self.wait_for(lambda: self.json("status")["pending_calls"] == 0, "the reports to be out")

    def wait_log(self, text):
        __tracebackhide__ = True
        self.wait_for(lambda: text in self.log(), f"{text!r} in the log")

    def wait_polls(self, path=SPOT, count=2):
        """Waits for more polls of a path. After two, the agent has dealt with what the path says now."""
        imds = self.instance.imds
        goal = len(imds.polls(path)) + count
        self.wait_for(lambda: len(imds.polls(path)) >= goal, f"{count} more polls of {path}")

    def evidence(self):
        sections = [(f"log of the agent on {self.instance.id}", self.log()[-12000:])]
        if self.status_file.exists():
            sections.append((f"status of {self.instance.id}", json.dumps(self.status())))
        return sections

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process:
                self.stop()
        finally:
            for process in self._spawned:
                with process:
                    process.kill()
            self.hooks.kill_leftovers()
            self._final_log = self.log()
            self._log.close()
            shutil.rmtree(self.root, ignore_errors=True)
        assert not _SANITIZER_REPORT.search(self._final_log), "a sanitizer's report is in the log"
