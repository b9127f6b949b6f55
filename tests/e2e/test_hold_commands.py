"""`lastcall hold` and `lastcall wait`."""
import datetime
import fcntl
import json
import os
import signal
import termios

import pytest

from harness.holders import is_asleep, wake_ups
from harness.waiting import holds, wait_for

pytest_plugins = "harness.holders"

# Prints each signal that it gets, with the time.
LISTENER = """
import signal, sys, time
wanted = [signal.SIGUSR1, signal.SIGTERM, signal.SIGHUP, signal.SIGINT]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("started", flush=True)
while found := signal.sigtimedwait(wanted, 60):
    print(signal.Signals(found.si_signo).name, time.time(), flush=True)
    if found.si_signo == signal.SIGINT:
        sys.exit(3)
"""


def listener(apps, *options):
    holder = apps.spawn("hold", *options, "--", "/usr/bin/python3", "-c", LISTENER)
    assert holder.stdout.readline() == "started\n"
    return holder


def next_signal(holder):
    name, when = holder.stdout.readline().split()
    return name, float(when)


def rest_of_signals(agent, holder):
    holder.send_signal(signal.SIGINT)
    return agent.finish(holder, expect=3).stdout.split()[:-2:2]


def test_arguments_and_input_reach_the_command_as_they_are(agent, apps):
    agent.start()
    words = ["[a,b]", "", "--json", "--", "$(x) 'y'", "--help", "hold"]
    holder = apps.spawn("hold", "--", "sh", "-c", 'printf "%s\\n" "$@"; cat; ls /proc/$$/fd', "sh", *words)
    assert holder.communicate("input\n") == ("\n".join([*words, "input", "0", "1", "2", ""]), "")


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -KILL $$"], 137), (["no-such-program"], 127),
    (["/etc/passwd"], 126)])
def test_it_exits_with_the_commands_status(agent, apps, command, status):
    agent.start()
    apps.run("hold", "--", *command, expect=status,
             preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


@pytest.mark.parametrize("words, said", [
    (["hold"], "after --"), (["hold", "true"], "put -- before"),
    (["hold", "--signal", "LOUD", "--", "true"], "USR1"),
    (["hold", "--grace", "soon", "--", "true"], "duration"), (["wait", "--for", "godot"], "drain or notice"),
    (["wait", "--config", "x"], "--run-dir")])
def test_bad_usage(agent, words, said):
    assert said in agent.cli(*words, bare=True, expect=2).stderr


def test_signals_are_passed_on(agent, apps):
    agent.start()
    holder = listener(apps)
    for number in (signal.SIGUSR1, signal.SIGHUP, signal.SIGTERM):
        holder.send_signal(number)
        assert next_signal(holder)[0] == number.name
    assert rest_of_signals(agent, holder) == []


@pytest.mark.parametrize("skew", [0, -3600])
def test_the_signal_comes_at_the_drain_and_sigterm_ahead_of_stop_by(agent, cloud, apps, skew):
    cloud.skew = skew
    agent.start().wait_polls(count=4)
    holder = listener(apps, "--signal", "sigusr1", "--grace", "105s")
    cloud.imds.spot()
    assert next_signal(holder)[0] == "SIGUSR1"
    stop_by = datetime.datetime.fromisoformat(agent.status()["stop_by"]).timestamp() - skew
    agent.kill()  # The holder keeps time by itself.
    name, when = next_signal(holder)
    assert name == "SIGTERM" and when > stop_by - 105 - 1.5
    agent.start().wait_for(lambda: agent.json("status")["waiting"])
    assert rest_of_signals(agent, holder) == []


def test_a_resume_calls_sigterm_off_and_the_next_drain_signals_again(agent, apps):
    agent.start()
    holder = listener(apps, "--signal", "USR1", "--grace", "42s")
    agent.spawn("drain", "--within", "1m")
    assert next_signal(holder)[0] == "SIGUSR1"
    agent.cli("resume")
    apps.run("hold", "--", "true")
    # SIGTERM was due 8 s into the drain. The listener survives it, so it would be the next signal read.
    holds(lambda: holder.poll() is None, 8.5)
    agent.spawn("drain")
    assert next_signal(holder)[0] == "SIGUSR1"
    assert rest_of_signals(agent, holder) == []


def test_with_no_agent_both_warn_and_take_part_once_one_starts(agent, cloud, apps):
    agent.run_dir = agent.root / "not/yet/run"
    agent.status_file = agent.run_dir / "status.json"
    job, waiter = apps.job(), apps.waiter()
    assert all("no agent is running" in process.stderr.readline() for process in (job, waiter))
    agent.start().wait_for(lambda: agent.json("drain", "--dry-run")["items"])
    cloud.imds.spot()
    agent.finish(waiter)


def test_wait_returns_for_what_it_was_asked(agent, cloud, apps):
    agent.start()
    for_notice, for_drain = apps.waiter("--for", "notice", "--json"), apps.waiter()
    assert "no drain within" in apps.run("wait", "--timeout", "200ms", expect=1).stderr
    cloud.imds.rebalance()
    assert json.loads(agent.finish(for_notice).stdout)["notice"] == "rebalance"
    agent.restart(signal.SIGKILL)
    holds(lambda: for_drain.poll() is None, 0.5)
    cloud.imds.spot()
    assert "spot notice, stop by" in agent.finish(for_drain).stdout
    apps.run("wait", "--timeout", "0s")


def test_only_news_wakes_a_holder(agent, cloud, apps):
    """In a drain the status is rewritten every second, as it is every minute at rest."""
    agent.start()
    job, other = apps.job(), apps.job()
    cloud.imds.spot()
    agent.wait_for(lambda: len(agent.waiting()) == 2)
    wait_for(lambda: is_asleep(job))
    before, written = wake_ups(job), agent.status()["time"]
    agent.finish(other)
    agent.wait_for(lambda: len(agent.waiting()) == 1 and agent.status()["time"] > written)
    assert wake_ups(job) == before and len(os.listdir(f"/proc/{job.pid}/task")) == 1


def test_ctrl_c_ends_the_holder_as_it_would_the_command(agent, apps):
    agent.start()
    terminal, side = os.openpty()
    holder = apps.job(stdin=side, preexec_fn=lambda: (os.setsid(), fcntl.ioctl(0, termios.TIOCSCTTY)))
    os.write(terminal, b"\x03")
    assert holder.wait() == -signal.SIGINT
    os.close(terminal), os.close(side)
