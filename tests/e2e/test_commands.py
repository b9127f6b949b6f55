"""The command line: usage, status, and draining by hand."""
import json
import re
import signal
import socket

import pytest

from harness.imds import SOURCES

COMMANDS = ["run", "status", "drain", "resume", "config", "drill", "doctor", "policy", "hold", "wait",
            "reload", "report"]


def test_version(agent):
    assert re.match(r"lastcall \d+\.\d+\.\d+", agent.cli("--version", bare=True).stdout)


def test_help_names_each_command_and_gives_examples(agent):
    text = agent.cli("--help", bare=True).stdout
    assert all(re.search(rf"^\s+{command}\b", text, re.MULTILINE) for command in COMMANDS)
    assert "lastcall drill spot" in text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(agent, cloud, command):
    option = {"hold": "--run-dir", "wait": "--run-dir", "report": "--since"}.get(command, "--config")
    assert option in agent.cli(command, "--help").stdout
    assert not cloud.imds.requests


@pytest.mark.parametrize("words", [
    [], ["stauts"], ["status", "--bogus"], ["status", "extra"], ["drain", "--within", "soon"],
    ["drain", "--within", "-5s"], ["drill", "meteor"], ["config", "--set", "x"]], ids=" ".join)
def test_bad_usage_exits_with_2_and_says_so_on_standard_error(agent, words):
    result = agent.cli(*words, expect=2, bare=not words)
    assert result.stderr and not result.stdout


@pytest.mark.parametrize("command", ["status", "drain", "resume"])
def test_a_command_says_when_no_agent_runs(agent, command):
    """The last agent was killed, and left its socket and its status file."""
    agent.start().kill()
    assert "the agent is not running" in agent.cli(command, expect=1).stderr


@pytest.mark.parametrize("words, meant", [(["stauts"], "status"), (["drain", "--dryrun"], "--dry-run"),
                                          (["explode"], None)])
def test_only_a_near_command_or_option_is_suggested(agent, words, meant):
    said = agent.cli(*words, expect=2, bare=True).stderr
    assert f"did you mean {meant}?" in said if meant else "did you mean" not in said


def test_status_at_rest(agent, cloud):
    agent.start().wait_for(lambda: agent.status()["instance"]["id"])
    agent.wait_phase("watching")
    for status in (agent.json("status"), agent.status()):
        assert status["version"] == 1
        assert [status[key] for key in ("notice", "deadline", "outcome", "last_episode")] == [None] * 4
        assert [status[key] for key in ("notices", "waiting", "problems", "config_errors")] == [[]] * 4
        assert set(status["sources"]) == set(SOURCES)
    text = agent.cli("status").stdout
    assert "watching" in text and cloud.instance.id in text and "\x1b" not in text


def test_status_in_a_drain_says_what_is_waited_for(agent, cloud):
    hook = agent.hook("drain", name="10-save", blocking=True)
    cloud.imds.spot()
    agent.start()
    hook.wait()
    text = agent.cli("status").stdout
    assert "draining" in text and "spot: terminate" in text and "hook drain/10-save" in text


def test_the_status_file_is_always_whole(agent):
    for number in range(30):
        agent.hook("drain", name=f"{number:02}")
    command = agent.start().spawn("drain")
    while command.poll() is None:
        assert agent.status()["version"] == 1
    agent.finish(command)


def test_status_watch_follows_a_drain(agent, cloud):
    output = agent.root / "watched"
    with output.open("w") as file:
        agent.start().spawn("status", "--watch", stdout=file)
    agent.wait_for(lambda: "watching" in output.read_text())
    cloud.imds.spot()
    agent.wait_for(lambda: "drained" in output.read_text())


def test_drain_shows_its_progress_and_resume_undoes_it(agent):
    hooks = agent.hook_every_stage()
    saving = agent.hook("drain", name="20-save", blocking=True)
    output = agent.root / "progress"
    with output.open("w") as file:
        command = agent.start().spawn("drain", stdout=file)
    agent.wait_for(lambda: "drain/20-save" in output.read_text())
    assert command.poll() is None
    saving.release()
    agent.finish(command)
    assert "clean" in output.read_text()
    episode = agent.wait_status(phase="drained", notice="manual", deadline=None)["episode"]

    agent.cli("resume")
    assert hooks["resume"].wait().env["LASTCALL_EPISODE"] == episode
    last = agent.wait_status(phase="watching", notice=None, outcome=None)["last_episode"]
    assert (last["id"], last["notice"], last["outcome"]) == (episode, "manual", "clean")
    assert agent.json("drain")["episode"] != episode
    assert len(hooks["drain"].runs) == 2


def test_drain_within_sets_a_hard_deadline(agent):
    hook = agent.hook("drain", blocking=True)
    status = agent.start().json("drain", "--within", "4s", expect=1)
    assert status["outcome"] == "incomplete"
    assert hook.wait().env["LASTCALL_DEADLINE"] == status["deadline"]


def test_a_second_drain_joins_the_first(agent):
    hook = agent.hook("drain")
    agent.start()
    assert agent.json("drain")["episode"] == agent.json("drain")["episode"]
    assert len(hook.runs) == 1


def test_interrupting_the_command_does_not_stop_the_drain(agent):
    hook = agent.hook("drain", blocking=True)
    command = agent.start().spawn("drain")
    hook.wait()
    command.terminate()
    agent.finish(command, expect=None)
    hook.release()
    agent.wait_status(phase="drained", outcome="clean")


def test_a_dry_run_prints_the_plan_and_does_nothing(agent, cloud):
    agent.hook("drain", name="10-save")
    cloud.elb.add_target_group()
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks"))
    plan = agent.cli("drain", "--dry-run", "--within", "2m").stdout
    assert "drain/10-save" in plan and "web:80" in plan
    assert "drain/10-save" in json.dumps(agent.json("drain", "--dry-run"))
    assert agent.json("status")["phase"] == "watching" and not agent.stages_run()
    assert not cloud.writes()


def test_resume_names_a_resume_hook_that_failed(agent):
    agent.hook("resume", "exit 4")
    agent.start().cli("drain")
    assert "hook resume/10-test: ended with exit status 4" in agent.cli("resume").stderr


def test_resume_in_mid_drain_stops_the_drain(agent):
    drain, last, resume = agent.hook("drain", blocking=True), agent.hook("post-drain"), agent.hook("resume")
    command = agent.start().spawn("drain")
    drain.wait()
    agent.cli("resume")
    resume.wait()
    agent.wait_phase("watching")
    agent.finish(command, expect=1)
    assert not last.runs


@pytest.mark.parametrize("notice", ["spot", "scale-in"])
def test_resume_is_refused_when_the_host_is_going(agent, cloud, notice):
    cloud.imds.spot() if notice == "spot" else cloud.group.scale_in()
    agent.start().wait_phase("drained")
    assert notice in agent.cli("resume", expect=1).stderr.lower()
    assert agent.json("status")["phase"] == "drained"


def test_resume_with_nothing_to_undo_is_harmless(agent):
    resume = agent.hook("resume")
    agent.start().cli("resume")
    assert agent.json("status")["phase"] == "watching" and not resume.runs


def test_a_second_agent_is_refused_and_leaves_the_first_alone(agent):
    agent.start()
    assert "already running" in agent.cli("run", expect=1).stderr
    assert agent.json("status")["version"] == 1


@pytest.mark.parametrize("data", [b"", b"GET /sta", b"\xff\0\r\n\r\n", b"GET /" + b"a" * 100000],
                         ids=["silent", "stalled", "binary", "huge"])
def test_a_broken_client_does_not_block_the_control_socket(agent, data):
    agent.start()
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(agent.state_dir / "control.sock"))
        client.send(data)
        assert agent.json("drain")["outcome"] == "clean"


def test_sigint_stops_the_agent_cleanly(agent):
    process = agent.start().process
    agent.stop(signal.SIGINT)
    assert process.returncode == 0
