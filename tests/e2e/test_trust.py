"""Nothing is used that another user could have changed, and nothing private is public."""
import fcntl
import os
import stat

import pytest

from harness.holders import NOBODY


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def give_away(path):
    os.chown(path, NOBODY, NOBODY)


def link_into(folder_mode):
    def move(path):
        folder = path.parents[2] / "elsewhere"
        folder.mkdir()
        folder.chmod(folder_mode)
        path.symlink_to(path.rename(folder / "script"))
    return move


UNSAFE = {
    "writable by all": lambda path: path.chmod(0o757),
    "another owner": give_away,
    "another group's": lambda path: (give_away(path), os.chown(path, 0, -1), path.chmod(0o775)),
    "open stage folder": lambda path: path.parent.chmod(0o777),
    "open hooks folder": lambda path: path.parents[1].chmod(0o777),
    "another's folder": lambda path: give_away(path.parent),
    "link into an open folder": link_into(0o777)}


@pytest.mark.parametrize("expose", UNSAFE.values(), ids=UNSAFE)
def test_a_hook_that_others_can_change_is_refused_and_reported(agent, cloud, expose):
    hook = agent.hook("drain")
    agent.start().wait_phase("watching")
    expose(hook.path)
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="incomplete")
    assert not hook.runs
    assert any(name.startswith("hook drain") for name in agent.problems())


@pytest.mark.parametrize("folder_mode", [0o755, 0o1777], ids=["closed", "sticky"])
def test_a_link_into_a_safe_folder_is_followed(agent, cloud, folder_mode):
    hook = agent.hook("drain")
    link_into(folder_mode)(hook.path)
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert hook.runs


def test_one_unsafe_hook_does_not_stop_the_others(agent, cloud):
    agent.hook("drain", name="10-unsafe").path.chmod(0o777)
    agent.hook("drain", name="20-safe")
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    assert [run.name for run in agent.hooks.runs()] == ["drain/20-safe"]


@pytest.mark.parametrize("name", ["config.toml", "config.d/10-group.toml"])
def test_configuration_that_others_can_change_is_not_used(agent, cloud, name):
    agent.write_config('[hooks.env]\nPLANTED = "1"\n', name).chmod(0o666)
    assert name in agent.cli("config", expect=2).stderr

    hook = agent.hook("drain")
    cloud.imds.spot()
    status = agent.start().wait_phase("drained")
    assert "PLANTED" not in hook.wait().env
    assert name in str(status["config_errors"])


@pytest.mark.parametrize("umask", [0, 0o077])
def test_state_is_private_and_the_status_public_whatever_the_umask(agent, cloud, umask):
    cloud.imds.spot()
    agent.start(umask=umask).wait_phase("drained")
    agent.stop()
    assert (mode(agent.state_dir), mode(agent.run_dir)) == (0o700, 0o755)
    assert {path.name: mode(path) for path in agent.run_dir.iterdir()} == {
        "status.json": 0o644, "hold": 0o644}


@pytest.mark.parametrize("linked", [False, True], ids=["direct", "through a link"])
def test_a_folder_that_was_already_there_is_not_changed(agent, linked):
    shared = agent.root / "shared" if linked else agent.state_dir
    for folder, bits in ((shared, 0o755), (agent.run_dir, 0o750)):
        folder.mkdir()
        folder.chmod(bits)
    if linked:
        agent.state_dir.symlink_to(shared)
    agent.start(umask=0).cli("drain")
    assert (mode(shared), mode(agent.run_dir)) == (0o755, 0o750)
    assert {mode(path) for path in shared.iterdir() if not path.name.startswith(".")} == {0o600}


def test_a_lock_that_anyone_could_take_does_not_keep_the_agent_from_starting(agent):
    agent.state_dir.mkdir()
    agent.state_dir.chmod(0o755)
    folder = os.open(agent.state_dir, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    agent.start()
    assert "already running" in agent.cli("run", expect=1).stderr
    os.close(folder)


def test_a_state_folder_that_others_can_write_is_named_and_not_used(agent, cloud):
    agent.state_dir.mkdir()
    agent.state_dir.chmod(0o777)
    cloud.imds.spot()
    agent.start(wait=False).wait_for(agent.status_file.exists)
    assert f"{agent.state_dir} is writable by others" in str(agent.wait_phase("drained")["warnings"])
    assert mode(agent.state_dir) == 0o777 and not list(agent.state_dir.iterdir())


def test_the_run_folder_survives_a_restart(agent):
    """Workloads mount it, and a folder made anew would leave them with the old one."""
    agent.start()
    mounted = os.open(agent.run_dir, os.O_RDONLY)
    agent.restart()
    assert "status.json" in os.listdir(mounted)
    os.close(mounted)
