"""Polls, heartbeats and hook scripts keep their pace while a disk, a name server or the input is slow.

Each stall lasts far longer than the test waits, so no result depends on the machine's speed.
"""
import json
import os
import re
import resource

import pytest

from harness import dns
from harness.imds import MAINTENANCE, SPOT
from harness.measure import cpu_seconds, descriptors, longest_poll_gap
from harness.syscalls import stall, trace
from harness.tools import BINARY, require_mount_namespace
from harness.waiting import holds, wait_for


@pytest.fixture
def stalled(agent):
    """An agent that is killed at the end, as a thread that strace holds would keep it from exiting."""
    yield agent
    process, agent.process = agent.process, None
    if process:
        tracer = int(re.search(r"TracerPid:\s*(\d+)", open(f"/proc/{process.pid}/status").read())[1])
        process.kill()
        if tracer:
            os.kill(tracer, 9)
        process.wait()


@pytest.mark.parametrize("path",
                         ["state/.journal.json.new", "state/journal.json", "state", "run/.status.json.new"],
                         ids=["journal write", "journal read", "state folder", "status file"])
def test_a_stalled_disk_holds_up_no_poll_hook_or_heartbeat(stalled, cloud, path):
    cloud.group.add_hook(timeout=6)
    hooks = stalled.hook_every_stage()
    drain = stalled.hook("drain", blocking=True)
    stall(stalled, stalled.root / path)
    stalled.start(wait=False).wait_polls(count=3)
    cloud.group.scale_in()
    hooks["notice"].wait()
    stalled.wait_for(lambda: len(cloud.instance.action().heartbeats) >= 2)
    drain.release()
    assert cloud.instance.wait_result() == "CONTINUE" and hooks["post-drain"].runs


def test_a_stalled_hooks_folder_holds_up_no_workload_and_is_named(stalled, cloud):
    web = cloud.elb.add_target_group(delay=0)
    stalled.hook("drain")
    stall(stalled, stalled.hooks.folder / "drain.d")
    stalled.start(wait=False).wait_for(stalled.status_file.exists)
    cloud.imds.spot(10)
    stalled.wait_status(phase="drained", outcome="incomplete")
    assert not web.targets() and "hook drain/*" in stalled.problems()


def test_a_stalled_kubeconfig_holds_up_no_poll_or_hook(stalled, cloud):
    stalled.configure({"kubernetes.kubeconfig": stalled.write_config("", "kubeconfig")})
    hook = stalled.hook("drain")
    stall(stalled, stalled.root / "kubeconfig")
    stalled.start(wait=False).wait_polls(count=3)
    cloud.imds.spot(10)
    hook.wait()
    stalled.wait_status(phase="drained", outcome="incomplete")


@pytest.mark.parametrize("cloud", [{"tls": True}], indirect=True)
def test_a_stalled_ca_bundle_holds_up_no_poll_or_hook(stalled, cloud):
    hook = stalled.hook("drain")
    calls = stall(stalled, cloud.certificate)
    stalled.start(wait=False).wait_polls(count=3)
    stalled.wait_for(lambda: str(cloud.certificate) in calls.read_text(), "the stalled call")
    cloud.imds.spot()
    hook.wait()


def test_the_journal_is_on_the_disk_before_it_replaces_the_last_one(agent):
    calls = trace(agent, "-e", "trace=fsync,fdatasync,/^rename", "-y")
    agent.start().cli("drain")
    order = re.findall(r"(f\w*sync|rename)\w*\(.*\.journal\.json\.new", calls.read_text())
    assert order.count("rename") > 1
    assert all("sync" in before for before, call in zip(["", *order], order) if call == "rename"), order


def test_a_write_that_fails_leaves_the_last_journal_as_it_was(agent):
    """Only a full disk is worth the risk of writing over the one good copy."""
    agent.start().cli("drain")
    agent.stop()
    before = agent.journal_file.read_text()
    trace(agent, "-e", "trace=write", "-e", "inject=write:error=EIO",
          "-P", agent.state_dir / ".journal.json.new")
    agent.start().cli("resume")
    agent.wait_for(lambda: "state file cannot be written" in str(agent.status()["warnings"]))
    assert agent.journal_file.read_text() == before


def test_a_read_error_that_passes_does_not_cost_the_journal(agent):
    episode = agent.start().json("drain")["episode"]
    agent.stop()
    calls = trace(agent, "-e", "trace=read", "-e", "inject=read:error=EIO:when=1", "-P", agent.journal_file)
    agent.start()
    agent.wait_for(lambda: agent.json("status")["episode"] == episode)
    assert "INJECTED" in calls.read_text()


def use_name_servers(agent, *addresses, timeout=5):
    require_mount_namespace()
    file = agent.write_config("".join(f"nameserver {address}\n" for address in addresses)
                              + f"options timeout:{timeout}\n", "resolv.conf")
    agent.launcher = ["unshare", "--mount", "sh", "-c",
                      f'mount --bind {file} /etc/resolv.conf && exec "$@"', "sh"]
    # The thread of a lookup that was given up is still running at the exit.
    agent.env["ASAN_OPTIONS"] = agent.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"


def test_a_silent_name_server_holds_up_no_poll(agent, cloud, webhook):
    """A lookup outlasts the call that wanted it."""
    with dns.name_server(silent=True) as silent:
        use_name_servers(agent, silent, timeout=30)
        agent.env["AWS_ENDPOINT_URL_AUTO_SCALING"] = f"http://autoscaling.lastcall.test:{cloud.api.port}"
        agent.start().wait_log("cannot look up lifecycle hooks")
        agent.wait_polls()
        assert longest_poll_gap(agent) < 10


def test_with_one_of_two_name_servers_silent_calls_get_through(agent, cloud):
    cloud.group.add_hook()
    with dns.name_server(silent=True) as silent, dns.name_server() as working:
        use_name_servers(agent, silent, working)
        agent.env["AWS_ENDPOINT_URL_AUTO_SCALING"] = f"http://autoscaling.lastcall.test:{cloud.api.port}"
        cloud.group.scale_in()
        agent.start()
        assert cloud.instance.wait_result() == "CONTINUE"


def test_hundreds_of_maintenance_events_do_not_hold_up_a_spot_notice(agent, cloud):
    """Their hook scripts never end."""
    cloud.imds.paths[MAINTENANCE] = json.dumps([
        {"EventId": f"e-{number}", "Code": "system-reboot", "NotBefore": "5 Jan 2099 09:00:43 GMT"}
        for number in range(400)])
    agent.hook("notice", '[ "$LASTCALL_NOTICE" = spot ] || exec sleep 1000')
    agent.start().wait_for(lambda: len(agent.status()["notices"]) == 400)
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    agent.wait_for(lambda: "spot" in [run.env["LASTCALL_NOTICE"] for run in agent.hooks.runs()])
    assert len(agent.hooks.runs()) <= 5


def test_a_drop_in_full_of_unknown_keys_costs_about_what_reading_it_does(agent, cloud):
    """The same keys are valid as hook variables."""
    def cpu_at_start(table):
        keys = "".join(f"k{number:05}=1\n" for number in range(27000))
        agent.write_config(f"[{table}]\n{keys}", "config.d/many.toml")
        agent.start().wait_polls()
        spent = cpu_seconds(agent)
        agent.stop()
        return spent
    assert cpu_at_start("hooks.evn") < 3 * cpu_at_start("hooks.env")


def test_a_stop_is_clean_while_another_thread_reads_the_configuration(agent):
    """The read is long and the exit is held up, so that the thread goes on after main has ended."""
    agent.write_config("[hooks.evn]\n" + "".join(f"k{n:05}=1\n" for n in range(27000)), "config.d/many.toml")
    trace(agent, "-e", "trace=exit_group", "-e", "inject=exit_group:delay_enter=2s")
    agent.start().stop()
    assert agent.status()["phase"] == "stopped"


@pytest.mark.parametrize("mebibytes", [3, 13])
def test_a_huge_journal_is_set_aside(agent, cloud, mebibytes):
    """Each empty record would take hundreds of bytes of memory."""
    agent.state_dir.mkdir(0o700)
    agent.journal_file.write_text('{"version": 1, "notices": [' + "{}," * (mebibytes * 2**20 // 3) + "{}]}")
    sanitised = b"libasan" in BINARY.read_bytes()
    agent.launcher = [] if sanitised else ["prlimit", f"--as={2**30}"]  # A sanitiser reserves terabytes.
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    agent.wait_for((agent.state_dir / "journal.json.unreadable").exists)


def test_a_time_in_the_year_9999_sets_off_no_timer(agent, cloud):
    cloud.imds.paths[MAINTENANCE] = json.dumps([{
        "EventId": "e-1", "Code": "system-reboot", "State": "active", "NotBefore": "5 Jan 2020 09:00:43 GMT",
        "NotAfter": "31 Dec 9999 23:59:59 GMT"}])
    calls = trace(agent, "-e", "trace=timerfd_settime")
    agent.start({"spot.interval": "1m"}).wait_phase("warned")
    agent.wait_for(lambda: cloud.calls("DescribeLifecycleHooks") and cloud.imds.polls(SPOT))
    before = calls.read_text().count("\n")
    holds(lambda: calls.read_text().count("\n") < before + 200, 2, "few timers are set")


def test_a_hook_that_cannot_get_a_pipe_is_tried_again(agent, cloud):
    """The agent is out of descriptors from the end of one hook until the test gives them back."""
    first, second = agent.hook("drain", name="10-first", blocking=True), agent.hook("drain", name="20-second")
    last = agent.hook("post-drain")
    cloud.imds.spot()
    agent.start()
    first.wait()
    limits = resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    first.release()
    agent.wait_log("20-second: cannot make a pipe")
    resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE, limits)
    assert agent.wait_phase("drained")["outcome"] == "clean"
    assert len(second.runs) == len(last.runs) == 1


def test_a_hook_that_cannot_be_forked_is_tried_again(agent, cloud):
    hook = agent.hook("drain")
    # Each thread's first try fails. With -b, the hook's own forks are left alone.
    trace(agent, "-b", "execve", "-e", "trace=clone,?vfork", "-e", "inject=clone,?vfork:error=EAGAIN:when=1")
    cloud.imds.spot()
    assert agent.start().wait_phase("drained")["outcome"] == "clean"
    assert len(hook.runs) == 1 and "cannot start a process" in agent.log()


def test_what_finished_hooks_leave_behind_costs_the_agent_nothing_and_runs_on(agent, cloud):
    """Each leaves a child that holds the hook's output open, and later writes more than a pipe holds."""
    go, count = agent.root / "go", 20
    for number in range(count):
        agent.hook("drain", f"""(while [ -d {agent.root} ] && [ ! -e {go} ]; do sleep 0.5; done
            head -c 200000 /dev/zero && touch {agent.root}/wrote-{number}) &""", name=f"{number:02}")
    agent.start().wait_for(lambda: cloud.calls("DescribeAutoScalingGroups"))
    before = descriptors(agent)
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    agent.wait_for(lambda: descriptors(agent) <= before)
    go.touch()
    wait_for(lambda: len(list(agent.root.glob("wrote-*"))) == count)
