"""Output fits 80 columns, is coloured only on a terminal that wants it, and follows a drain live."""
import contextlib
import json
import os
import pty
import re
import signal
import threading

import pytest

from harness.imds import REBALANCE
from harness.waiting import WAIT_TIMEOUT

pytest_plugins = "harness.doctor"

CLEAR = "\x1b[H\x1b[J"
COMMANDS = pytest.mark.parametrize("words", [
    ["status"], ["drain", "--dry-run"], ["drain"], ["config"], ["doctor"], ["--help"], ["drain", "--help"]],
    ids=" ".join)


class Screen:
    """Runs a command on a pseudo-terminal."""

    def __init__(self, agent, *words):
        self._bytes = b""
        ours, theirs = pty.openpty()
        self.process = agent.spawn(*words, stdout=theirs)
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, args=(ours,), daemon=True)
        self._reader.start()

    def _read(self, fd):
        with contextlib.suppress(OSError):  # EIO, once the command has ended.
            while chunk := os.read(fd, 4096):
                self._bytes += chunk
        os.close(fd)

    @property
    def text(self):
        return self._bytes.decode(errors="replace").replace("\r\n", "\n")

    def whole(self):
        self._reader.join(WAIT_TIMEOUT)
        return self.text


def uncoloured(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


@pytest.fixture
def troubled(agent, cloud, group):
    """A running agent with much to say, at length."""
    agent.hook("drain", "exit 1", name="10-" + "sauvegarde-des-données-" * 4)
    agent.hook("drain", name="20-\x1b[31mred")
    cloud.elb.add_target_group("a-target-group-with-a-long-name", delay=0)
    cloud.imds.faults.set(REBALANCE, 500)
    cloud.imds.maintenance(86400, code="instance-retirement")
    group.description["CapacityRebalance"] = False
    agent.start().cli("drain", "--within", "1h", expect=1)
    agent.cli("resume")
    return agent


@COMMANDS
def test_a_pipe_gets_plain_text_within_80_columns(troubled, words):
    text = troubled.cli(*words, expect=None).stdout
    assert text and "\x1b" not in text
    assert not [line for line in text.splitlines() if len(line) > 80]


@pytest.mark.parametrize("command", ["status", "doctor"])
def test_a_terminal_gets_colour_unless_it_declines(troubled, command):
    coloured = Screen(troubled, command).whole()
    assert "\x1b[" in coloured and "\x1b" not in uncoloured(coloured)
    assert max(map(len, uncoloured(coloured).splitlines())) <= 80
    assert json.loads(Screen(troubled, command, "--json").whole())["version"] == 1
    for variables in ({"NO_COLOR": "1"}, {"NO_COLOR": "", "TERM": "dumb"}):
        troubled.env.update(variables)
        plain = Screen(troubled, command).whole()
        assert plain and "\x1b" not in plain


def test_watch_redraws_a_terminal_with_a_countdown(agent, cloud):
    hook = agent.hook("drain", name="10-save", blocking=True)
    screen = Screen(agent.start(), "status", "--watch")
    agent.wait_for(lambda: "watching" in screen.text)
    cloud.imds.spot()
    agent.wait_for(lambda: "hook drain/10-save" in screen.text.split(CLEAR)[-1])
    agent.wait_for(lambda: len(set(re.findall(r"time left +(.+),", uncoloured(screen.text)))) >= 3)
    hook.release()
    agent.wait_for(lambda: "clean" in (frame := screen.text.split(CLEAR)[-1]) and "10-save" not in frame)
    screen.process.send_signal(signal.SIGINT)
    assert not agent.finish(screen.process, expect=None).stderr


def test_watch_obeys_no_color(agent):
    agent.start().env["NO_COLOR"] = "1"
    screen = Screen(agent, "status", "--watch")
    agent.cli("drain")
    agent.wait_for(lambda: "drained" in screen.text)
    assert uncoloured(screen.text) == screen.text


def test_watch_gives_a_pipe_a_line_for_each_change_and_outlasts_a_restart(agent, cloud):
    def phases():
        return [json.loads(line)["phase"] for line in output.read_text().split("\n")[:-1]]
    hook = agent.hook("drain", blocking=True)
    output = agent.root / "watched"
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    agent.wait_polls()
    with output.open("w") as file:
        agent.spawn("status", "--watch", "--json", stdout=file)
    agent.wait_for(phases)
    agent.wait_polls(count=4)
    assert phases() == ["watching"]
    cloud.imds.spot()
    agent.wait_for(lambda: "draining" in phases())
    agent.restart()
    hook.release()
    agent.wait_for(lambda: phases()[-1] == "drained")


def test_watch_ends_quietly_when_its_reader_has_gone(agent):
    watch = agent.start().spawn("status", "--watch")
    assert watch.stdout.readline().startswith("phase")
    watch.stdout.close()
    agent.cli("drain")
    watch.wait(WAIT_TIMEOUT)
    assert not watch.stderr.read()


def test_json_logs_are_one_object_a_line(agent):
    agent.hook("drain", r"""printf 'a "quoted" \033[31m \377 line\n'""", name="10-save")
    agent.start({"log.format": "json"}).cli("drain")
    agent.stop()
    records = [json.loads(line) for line in agent.log().splitlines()]
    assert {tuple(record)[:3] for record in records} == {("time", "level", "message")}
    assert {name for record in records for name in tuple(record)[3:]} == {"episode", "notice", "item"}
    assert any(record["message"].startswith('hook drain/10-save: a "quoted"') for record in records)


def test_json_logs_have_the_episode_the_notice_and_the_item(agent):
    agent.hook("drain", "echo saved", name="10-save")
    episode = agent.start({"log.format": "json"}).json("drain")["episode"]
    agent.cli("resume")
    agent.cli("reload")
    agent.wait_log("reloaded")
    logged = [json.loads(line) for line in agent.log().splitlines()]
    first, last = (next(index for index, line in enumerate(logged) if line["message"].startswith(start))
                   for start in ("manual: a drain", "resumed"))
    assert {(line["episode"], line["notice"]) for line in logged[first:last + 1]} == {(episode, "manual")}
    assert set(logged[0]) == set(logged[-1]) == {"time", "level", "message"}
    about_hook = [line["message"] for line in logged if line.get("item") == "hook drain/10-save"]
    assert {"hook drain/10-save: saved", "hook drain/10-save: done"} < set(about_hook)
