"""Holds, as the agent sees them. Their timing is in the simulation."""
import fcntl
import os
import signal
import subprocess
import sys

import pytest

from harness.doctor import examine
from harness.holders import NOBODY
from harness.tools import BINARY
from harness.waiting import holds

pytest_plugins = "harness.holders"


def test_a_scale_in_waits_for_a_held_job_and_no_new_one_starts(agent, cloud, apps):
    cloud.group.add_hook()
    last = agent.hook("post-drain")
    assert (agent.start().status()["accepting_work"], agent.status()["stop_by"]) == (True, None)
    job = apps.job()
    [item] = agent.json("drain", "--dry-run")["items"]
    cloud.group.scale_in()
    agent.wait_status(waiting=[{"name": item["name"], "reason": "still running cat"}])
    assert item["name"] == f"hold {job.pid} ({BINARY.name})"
    assert not apps.run("hold", "--", "echo", "late", expect=75).stdout
    holds(lambda: not cloud.instance.action().result and not last.runs, 1)

    agent.finish(job)
    assert cloud.instance.wait_result() == "CONTINUE"
    agent.wait_status(outcome="clean", accepting_work=False)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_hold_survives_the_agent_and_ends_with_a_killed_holder(agent, cloud, apps, how):
    agent.start()
    job = apps.job()
    inode = (agent.run_dir / "hold").stat().st_ino
    cloud.imds.spot()
    agent.wait_for(agent.waiting)
    agent.stop(how)
    apps.run("hold", "--", "true", expect=75)
    agent.start()
    holds(lambda: agent.status()["accepting_work"] is False and not agent.status()["outcome"], 1)
    assert (agent.run_dir / "hold").stat().st_ino == inode

    job.kill()  # Its command runs on, and has not inherited the hold.
    assert agent.wait_phase("drained")["outcome"] == "clean"


@pytest.mark.parametrize("kind", [fcntl.LOCK_SH, fcntl.LOCK_EX], ids=["shared", "exclusive"])
def test_no_lock_delays_other_steps_or_outlasts_a_hard_deadline(agent, apps, kind):
    agent.hook_every_stage()
    with open(agent.start().run_dir / "hold") as hold, open(agent.status_file) as status:
        folder = os.open(agent.run_dir, os.O_RDONLY)
        for file in (hold, status, folder):
            fcntl.flock(file, kind)
        fcntl.lockf(hold, fcntl.LOCK_SH)
        ran = apps.run("hold", "--", "echo", "ran")
        assert ran.stdout == "ran\n" and ("exclusive lock" in ran.stderr) == (kind == fcntl.LOCK_EX)
        agent.restart()
        result = agent.json("drain", "--within", "4s", expect=1)
        os.close(folder)
    [problem] = result["problems"]
    assert problem["name"].startswith(f"hold {os.getpid()} (") and problem["effect"] == "remained"
    assert agent.stages_run()[-2:] == ["drain", "post-drain"]


def test_a_lock_that_is_taken_in_mid_drain_counts(agent, cloud):
    hook = agent.hook("drain", blocking=True)
    cloud.imds.spot()
    agent.start()
    hook.wait()
    with open(agent.run_dir / "hold") as hold:
        fcntl.flock(hold, fcntl.LOCK_SH)
        agent.wait_for(lambda: len(agent.waiting()) == 2)
        hook.release()
        holds(lambda: agent.status()["phase"] == "draining", 1)
    agent.wait_status(outcome="clean")


def test_a_lock_whose_process_has_gone_is_unknown(agent, cloud):
    with open(agent.start().run_dir / "hold") as hold:
        subprocess.run(["flock", "--shared", "0"], stdin=hold, check=True)
        cloud.imds.spot()
        agent.wait_for(lambda: agent.waiting() == ["hold (unknown)"])
    agent.wait_status(outcome="clean")


def test_a_command_name_stays_text(agent, cloud):
    script = ("import ctypes, fcntl, sys; ctypes.CDLL(None).prctl(15, b'a\\n\\x1b[2J\"\\xff)');"
              "hold = open(sys.argv[1]); fcntl.flock(hold, fcntl.LOCK_SH);"
              "print(flush=True); sys.stdin.read()")
    with subprocess.Popen([sys.executable, "-c", script, agent.start().run_dir / "hold"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        cloud.imds.spot()
        agent.wait_for(lambda: agent.waiting() == [f'hold {holder.pid} (a  [2J"\ufffd))'])
        shown = agent.cli("status").stdout
    agent.wait_log("gone")
    assert "\x1b" not in shown + agent.log()


@pytest.mark.parametrize("allow, groups, allowed", [
    ("anyone", [], True), ("root", [], False), ("daemon", [1], True), ("1", [1], True), ("daemon", [], False),
    ("no-such-group", [], False)])
def test_holds_allow_applies_at_a_reload_and_keeps_present_holds(agent, apps, allow, groups, allowed):
    agent.start()
    job = apps.job(user=NOBODY)
    agent.configure({"holds.allow": allow})
    agent.cli("reload")
    result = apps.run("hold", "--", "echo", "ran", user=NOBODY, extra_groups=groups, expect=int(not allowed))
    assert (result.stdout, "holds.allow" in result.stderr) == (("ran\n", False) if allowed else ("", True))
    assert examine(agent)("holds")["level"] == ("fail" if allow == "no-such-group" else "ok")
    assert ("no-such-group" in str(agent.json("status")["warnings"])) == (allow == "no-such-group")

    waiter = apps.waiter(user=NOBODY)
    agent.spawn("drain")
    agent.finish(waiter)
    agent.wait_for(lambda: str(job.pid) in str(agent.waiting()))


def test_setting_holds_allow_says_that_there_is_something_to_drain(agent, cloud):
    cloud.group.add_hook()
    agent.start({"holds.allow": "anyone"}).wait_for(lambda: agent.json("status")["protection"]["protected"])
    assert "idle-hook" not in examine(agent).ids("warn")


def test_setting_it_to_its_default_is_a_change(agent):
    agent.start().configure({"holds.allow": "anyone"})
    assert agent.json("status")["config_stale"]
    assert "holds.allow" in agent.cli("reload").stdout


def test_an_observer_turns_no_work_away(agent, cloud, apps):
    agent.start({"agent.observe_only": True})
    cloud.imds.spot()
    status = agent.wait_phase("warned")
    assert (status["accepting_work"], status["stop_by"]) == (True, None)
    apps.run("hold", "--", "true")
