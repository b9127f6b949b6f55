"""A restart goes on where the agent was, and a bad journal stops nothing."""
import json
import re
import signal
import time

import pytest

from harness.hooks import alive
from harness.imds import IDENTITY, SPOT
from harness.tools import REPOSITORY


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["sigterm", "sigkill"])
def test_a_restart_in_mid_drain_goes_on(agent, cloud, how):
    """Finished hooks do not run again, the interrupted one runs once more, and the stop releases nothing."""
    cloud.group.add_hook()
    hooks = agent.hook_every_stage()
    interrupted = agent.hook("drain", name="20-long", blocking=True)
    cloud.group.scale_in()
    agent.start()
    interrupted.wait()
    agent.wait_polls()
    episode = agent.status()["episode"]
    agent.stop(how)
    assert not hooks["post-drain"].runs and not cloud.calls("CompleteLifecycleAction")
    assert agent.status()["outcome"] is None

    agent.start()
    interrupted.wait(2)
    interrupted.release()
    agent.wait_status(phase="released", outcome="clean", episode=episode)
    assert [len(hooks[stage].runs) for stage in ("notice", "pre-drain", "drain", "post-drain")] == [1] * 4
    assert len(interrupted.runs) == 2


def test_stopping_the_agent_stops_its_hook(agent, cloud):
    hook = agent.hook("drain", blocking=True)
    cloud.imds.spot()
    agent.start()
    pid = hook.wait().pid
    agent.restart()
    agent.wait_for(lambda: not alive(pid))


def test_a_failure_is_remembered_across_a_restart(agent, cloud):
    failed = agent.hook("drain", "exit 1", name="10-bad")
    long = agent.hook("drain", name="20-long", blocking=True)
    cloud.imds.spot()
    agent.start()
    long.wait()
    agent.kill()
    long.release()
    agent.start().wait_status(phase="drained", outcome="incomplete")
    assert list(agent.problems()) == ["hook drain/10-bad"]
    assert len(failed.runs) == 1


def test_a_drain_goes_on_with_the_metadata_down(agent, cloud):
    hook = agent.hook("drain", blocking=True)
    cloud.imds.spot()
    agent.start()
    deadline = hook.wait().env["LASTCALL_DEADLINE"]
    agent.kill()
    cloud.imds.faults.set(SPOT, 500)
    agent.start()
    assert hook.wait(2).env["LASTCALL_DEADLINE"] == deadline


def test_a_drain_by_hand_lasts_through_a_reboot(agent):
    hooks = agent.hook_every_stage()
    agent.start().cli("drain")
    agent.reboot()
    agent.wait_polls()
    agent.wait_status(phase="drained", notice="manual")
    assert (len(hooks["drain"].runs), len(hooks["resume"].runs)) == (1, 0)


def test_a_journal_from_another_instance_is_ignored(agent, cloud):
    """It was baked into an image, from a host that had been drained."""
    hooks = agent.hook_every_stage()
    agent.start().wait_polls()
    agent.cli("drain")
    agent.power_off()
    assert json.loads(agent.journal_file.read_text())["instance_id"] == cloud.instance.id
    agent.edit_journal(instance_id="i-0fffffffffffffff0")
    runs = agent.stages_run()

    agent.start().wait_polls()
    status = agent.json("status")
    assert (status["phase"], status["last_episode"], agent.stages_run()) == ("watching", None, runs)
    cloud.imds.spot()
    hooks["drain"].wait(2)


def test_unknown_fields_are_ignored(agent):
    episode = agent.start().json("drain")["episode"]
    agent.stop()
    agent.edit_journal(from_a_later_release={"a": [1]})
    agent.start().wait_polls()
    assert (agent.json("status")["phase"], agent.json("status")["episode"]) == ("drained", episode)


@pytest.mark.parametrize("content", [b'{"version": 1, "instance_id": ', b"\0" * 4096, b"[" * 100000, b"[]"],
                         ids=["cut short", "zeros", "nested", "not an object"])
def test_an_unreadable_journal_is_set_aside(agent, cloud, content):
    agent.state_dir.mkdir(0o700)
    agent.journal_file.write_bytes(content)
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert json.loads(agent.journal_file.read_text())["version"] == 1
    assert content in [path.read_bytes() for path in agent.state_dir.iterdir() if path.is_file()]


def test_folders_that_cannot_be_made_do_not_stop_a_drain(agent, cloud):
    agent.state_dir = agent.config_file / "state"
    agent.run_dir = agent.config_file / "run"
    cloud.group.add_hook()
    hook = agent.hook("drain")
    cloud.group.scale_in()
    agent.start(wait=False)
    agent.wait_for(lambda: hook.runs)
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("owner", ["another instance", "this instance"])
def test_nothing_rests_on_an_earlier_boots_journal_while_the_metadata_is_down(agent, cloud, owner):
    """A drained host's journal may have been baked into an image."""
    ecs, web = cloud.add_ecs(), cloud.elb.add_target_group(delay=0)
    hooks = agent.hook_every_stage()
    agent.start({"ecs.agent_endpoint": ecs.url}).cli("drain")
    agent.power_off()
    if owner == "another instance":
        agent.edit_journal(instance_id="i-0fffffffffffffff0")
        ecs.set_status("ACTIVE"), web.register(cloud.instance.id)
    stored, writes = agent.journal_file.read_text(), len(cloud.writes())

    cloud.imds.faults.set(IDENTITY, 500)
    agent.env["AWS_REGION"] = cloud.region
    agent.start().wait_polls(count=8)
    assert (agent.json("status")["phase"], agent.journal_file.read_text()) == ("watching", stored)
    assert len(cloud.writes()) == writes
    cloud.imds.faults.heal()
    agent.wait_for(lambda: agent.status()["instance"]["id"]
                   and "journal" not in str(agent.status()["warnings"]))

    if owner == "this instance":
        agent.wait_phase("drained")
        agent.cli("resume")
    agent.wait_for(lambda: ecs.status == "ACTIVE" and web.targets())
    assert len(hooks["drain"].runs) == 1


def test_a_journal_that_0_1_0_left_in_mid_drain_goes_on_and_is_undone(agent, cloud):
    """The fixture is as release 0.1.0 left it, killed in the second of two drain hooks."""
    ecs, web = cloud.add_ecs(), cloud.elb.add_target_group(delay=0)
    ecs.set_status("DRAINING"), web.deregister(cloud.instance.id)
    done, interrupted = agent.hook("drain", name="10-done"), agent.hook("drain", name="20-interrupted")
    agent.state_dir.mkdir(0o700)
    # The monotonic times in it are of a boot long gone, and its stage would have run out of time since.
    stored = (REPOSITORY / "tests/fixtures/journal-1-mid-drain.json").read_text()
    shift = int(time.time() * 1000) - json.loads(stored)["drain"]["began"]["wall_ms"]
    agent.journal_file.write_text(
        re.sub(r'(?<="wall_ms":)\d+', lambda found: str(int(found[0]) + shift), stored))

    agent.start({"ecs.agent_endpoint": ecs.url})
    agent.wait_status(phase="drained", outcome="clean", episode=json.loads(stored)["episode"]["id"])
    assert (len(done.runs), len(interrupted.runs)) == (0, 1)
    agent.cli("resume")
    agent.wait_for(lambda: ecs.status == "ACTIVE" and web.ports(cloud.instance.id) == [80])
