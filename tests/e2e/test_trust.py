"""Nothing is used that another user could have changed, and nothing private is public."""
import os
import stat

import pytest

NOBODY = 65534


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def give_away(path):
    if os.geteuid():
        pytest.skip("only root can give a file to another user")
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
    assert {path.name: mode(path) for path in agent.run_dir.iterdir()} == {"status.json": 0o644}


def test_a_state_folder_left_open_is_closed(agent):
    agent.state_dir.mkdir()
    agent.state_dir.chmod(0o777)
    agent.start()
    assert mode(agent.state_dir) == 0o700


def test_the_run_folder_survives_a_restart(agent):
    """Workloads mount it, and a folder made anew would leave them with the old one."""
    agent.start()
    mounted = os.open(agent.run_dir, os.O_RDONLY)
    agent.restart()
    assert "status.json" in os.listdir(mounted)
    os.close(mounted)
