"""Hook scripts: which run, in what order, with what, and for how long."""
import json
import os

import pytest

from harness.hooks import alive
from harness.imds import iso
from harness.waiting import holds


def test_hooks_run_one_at_a_time_in_name_order(agent, cloud):
    later = [agent.hook("drain", name=name) for name in ("b", "20-second", "a")]
    first = agent.hook("drain", name="10-first", blocking=True)
    cloud.imds.spot()
    agent.start().wait_for(lambda: agent.waiting() == ["hook drain/10-first"] and first.runs)
    holds(lambda: not any(hook.runs for hook in later), 0.5)
    first.release()
    agent.wait_phase("drained")
    assert [run.name for run in agent.hooks.runs()] == [
        "drain/10-first", "drain/20-second", "drain/a", "drain/b"]


def test_leftovers_and_folders_are_skipped(agent, cloud):
    for name in (".hidden", "x~", "#x#", "x.bak", "x.swp", "x.dpkg-old", "x.rpmnew", "x.rpmsave"):
        agent.hook("drain", name=name)
    (agent.hook("drain", name="save.sh").path.parent / "lib").mkdir(0o755)
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert [run.name for run in agent.hooks.runs()] == ["drain/save.sh"]


def test_a_hook_added_after_start_up_runs_whatever_its_name(agent, cloud):
    agent.start().wait_phase("watching")
    hook = agent.hook("drain", name="10 save; état")
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert len(hook.runs) == 1


def test_the_environment_is_the_documented_one(agent, cloud):
    agent.env.update(PRIVATE="secret", NOTIFY_SOCKET=str(agent.root / "none"), no_proxy="127.0.0.1")
    hook = agent.hook("drain", f'cp "$LASTCALL_STATUS_FILE" {agent.root}/seen.json')
    agent.start({"hooks.env": {"BUCKET": "Check Points"}})
    agent.wait_for(lambda: agent.json("status")["instance"]["id"])
    deadline = cloud.imds.spot()
    status = agent.wait_phase("drained")

    env = hook.wait().env
    assert 0 < int(env.pop("LASTCALL_SECONDS_LEFT")) <= 110
    assert env.pop("PATH") and env.pop("HOME") and env.pop("LANG")
    assert env == {
        "AWS_DEFAULT_REGION": cloud.region, "PYTHONUNBUFFERED": "1",
        "AWS_REGION": cloud.region, "BUCKET": "Check Points", "no_proxy": "127.0.0.1",
        "LASTCALL_STAGE": "drain", "LASTCALL_NOTICE": "spot", "LASTCALL_DETAIL": "terminate",
        "LASTCALL_DEADLINE": iso(deadline), "LASTCALL_EPISODE": status["episode"],
        "LASTCALL_INSTANCE_ID": cloud.instance.id, "LASTCALL_STATUS_FILE": str(agent.status_file)}
    assert json.loads((agent.root / "seen.json").read_text())["deadline"] == iso(deadline)


def test_the_first_hook_finds_the_notice_in_the_status_file(agent, cloud):
    agent.hook("notice", f'cp "$LASTCALL_STATUS_FILE" {agent.root}/a && mv {agent.root}/a {agent.root}/seen')
    cloud.imds.spot()
    agent.start().wait_for((agent.root / "seen").exists)
    assert json.loads((agent.root / "seen").read_text())["notice"] == "spot"
    assert agent.hooks.runs()[0].env["LASTCALL_INSTANCE_ID"] == cloud.instance.id


def test_a_hook_has_its_own_group_and_inherits_no_descriptor_or_signal_mask(agent, cloud):
    hook = agent.hook("drain", "exec sleep 30")
    cloud.imds.spot()
    agent.start()
    pid = hook.wait().pid
    agent.wait_for(lambda: os.readlink(f"/proc/{pid}/exe").endswith("sleep"))
    assert os.getpgid(pid) == pid
    agent.wait_for(lambda: sorted(os.listdir(f"/proc/{pid}/fd")) == ["0", "1", "2"], timeout=5)
    assert os.readlink(f"/proc/{pid}/fd/0") == "/dev/null"
    with open(f"/proc/{pid}/status") as status:
        masks = dict(line.split() for line in status if line.startswith(("SigBlk", "SigIgn")))
    standard_signals = 0x7fffffff
    assert [int(mask, 16) & standard_signals for mask in masks.values()] == [0, 0]


def test_output_is_logged_under_the_hooks_name(agent, cloud):
    agent.hook("drain", "echo 'to out {} %s'; echo to err >&2; printf 'no newline'", name="10-talk")
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    for text in ("to out {} %s", "to err", "no newline"):
        agent.wait_for(lambda: any("10-talk" in line and text in line for line in agent.log().splitlines()))


def test_a_flood_of_binary_output_harms_nothing(agent, cloud):
    agent.hook("drain", "head -c 500000 /dev/urandom; head -c 500000 /dev/zero")
    cloud.imds.spot()
    agent.start({"log.format": "json"}).wait_status(phase="drained", outcome="clean")
    agent.stop()
    assert all(isinstance(json.loads(line), dict) for line in agent.log().split("\n")[:-1])


def test_a_log_that_nobody_reads_does_not_block_the_drain(agent, cloud):
    agent.hook("drain", "seq 200000")
    cloud.imds.spot()
    reader, writer = os.pipe()
    agent.start(stderr=writer).wait_status(phase="drained", outcome="clean")
    agent.stop()
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("script, cause", [
    ("#!/bin/sh\nexit 3\n", "3"), ("#!/bin/sh\nkill -KILL $$\n", "signal"),
    ("#!/no/such/shell\n", "interpreter"), ("#!/bin/sh\r\nexit 0\r\n", "line end"), ("exit 0\n", "#!")],
    ids=["status", "signal", "interpreter", "crlf", "no interpreter line"])
def test_a_failed_hook_is_reported_and_the_next_runs(agent, cloud, script, cause):
    agent.hook("drain", name="10-bad").path.write_bytes(script.encode())
    following = [agent.hook("drain", name="20-good"), agent.hook("post-drain")]
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="incomplete")
    assert list(agent.problems()) == ["hook drain/10-bad"]
    assert agent.problems()["hook drain/10-bad"]["effect"] == "failed"
    assert cause in agent.problems()["hook drain/10-bad"]["cause"]
    assert all(hook.runs for hook in following)


def test_a_file_that_is_not_executable_is_named_and_not_run(agent, cloud):
    hook = agent.hook("drain", name="10-forgotten")
    hook.path.chmod(0o644)
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    agent.wait_log("10-forgotten")
    assert not hook.runs


def test_a_stubborn_hook_is_killed_in_time_for_the_last_call(agent, cloud):
    """It ignores SIGTERM, and so does a child that holds its output open."""
    stubborn = agent.hook("drain", f"""
        (trap '' TERM; exec sleep 50) &
        echo $! > {agent.root}/child
        trap 'date +%s.%N > {agent.root}/told' TERM
        while :; do sleep 0.1; done""")
    last = agent.hook("post-drain")
    agent.start()
    deadline = cloud.imds.spot(14)
    agent.wait_status(phase="drained", outcome="incomplete")

    run, told = stubborn.wait(), float((agent.root / "told").read_text())
    assert told > run.started + int(run.env["LASTCALL_SECONDS_LEFT"]) - 1.5
    assert last.wait().started < deadline
    child = int((agent.root / "child").read_text())
    agent.wait_for(lambda: not alive(run.pid) and not alive(child), timeout=10)
    assert list(agent.problems()) == ["hook drain/10-test"]


def test_a_child_that_holds_the_output_open_does_not_hold_the_drain(agent, cloud):
    agent.hook("drain", f"(while [ -d {agent.root} ]; do sleep 0.2; done) &")
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")


def test_pre_drain_gets_a_quarter_of_the_time(agent, cloud):
    slow, drain = agent.hook("pre-drain", blocking=True), agent.hook("drain")
    agent.start()
    deadline = cloud.imds.spot(12)
    assert int(slow.wait().env["LASTCALL_SECONDS_LEFT"]) <= 3
    assert slow.wait().started + 1 < drain.wait().started < deadline - 3
    agent.wait_status(phase="drained", outcome="incomplete")


def test_the_drain_never_waits_for_notice_hooks_or_webhooks(agent, cloud, webhook):
    webhook.faults.set("*", "slow")
    notice, last = agent.hook("notice", blocking=True), agent.hook("post-drain")
    cloud.imds.spot()
    agent.start({"webhook": [{"url": webhook.url, "format": "json"}]})
    last.wait()
    assert alive(notice.wait().pid)


def test_with_no_deadline_a_hook_has_hooks_timeout(agent):
    hook = agent.hook("drain", blocking=True)
    agent.start({"hooks.timeout": "2s"}).cli("drain", expect=1)
    assert int(hook.wait().env["LASTCALL_SECONDS_LEFT"]) in (1, 2)
    assert "hook drain/10-test" in agent.problems()


def test_a_hard_deadline_lifts_hooks_timeout(agent, cloud):
    agent.hook("drain", "sleep 2")
    cloud.imds.spot()
    agent.start({"hooks.timeout": "1s"}).wait_status(phase="drained", outcome="clean")


def test_notice_hooks_are_told_the_new_notice(agent, cloud):
    notice = agent.hook("notice")
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    cloud.imds.rebalance()
    assert notice.wait(2).env["LASTCALL_NOTICE"] == "rebalance"
    assert agent.status()["notice"] == "spot"


def test_a_missing_hooks_folder_means_no_hooks(agent, cloud):
    agent.hooks.folder.rmdir()
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
