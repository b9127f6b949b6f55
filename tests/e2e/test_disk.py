"""A disk that is really full or read-only: a small tmpfs that only the agent sees."""
import errno
import os
import subprocess
from pathlib import Path

import pytest

from harness.imds import REBALANCE
from harness.tools import require_mount_namespace
from harness.waiting import WAIT_TIMEOUT

pytest_plugins = "harness.kube"

FAULTS = pytest.mark.parametrize("fault", ["full", "read-only"])


class Disk:
    """Is mounted on the agent's state folder, in a mount namespace that a waiting shell keeps alive."""

    def __init__(self, agent, keeper):
        self._folder = agent.state_dir
        self._filler = Path(f"/proc/{keeper.pid}/root{agent.state_dir}/filler")
        self._enter = agent.launcher = ["nsenter", "--mount", "--target", str(keeper.pid)]
        self._mount("-t", "tmpfs", "-o", "size=64k,mode=700", "tmpfs")

    def _mount(self, *options):
        subprocess.run([*self._enter, "mount", *options, self._folder], check=True, timeout=WAIT_TIMEOUT)

    def spoil(self, fault):
        if fault == "read-only":
            return self._mount("-o", "remount,ro")
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            self._filler.write_bytes(bytes(1 << 20))

    def fix(self):
        self._mount("-o", "remount,rw")
        self._filler.unlink(missing_ok=True)


@pytest.fixture
def disk(agent):
    require_mount_namespace()
    agent.state_dir.mkdir(0o700)
    with subprocess.Popen(["unshare", "--mount", "--propagation", "private", "sh", "-c", "echo; read _"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline(), "no mount namespace could be made"
        yield Disk(agent, keeper)


def start(agent, settings=None):
    """The control socket is out of this process's sight, or cannot be made."""
    agent.status_file.unlink(missing_ok=True)
    agent.start(settings, wait=False).wait_for(agent.status_file.exists)
    agent.wait_polls()
    return agent


def journal_warnings(agent):
    return [warning for warning in agent.status()["warnings"] if "state file" in warning]


@FAULTS
def test_a_scale_in_is_drained_once_and_released(agent, cloud, disk, webhook, fault):
    cloud.group.add_hook()
    agent.hook_every_stage()
    disk.spoil(fault)
    start(agent, {"webhook": [{"url": webhook.url}]})
    cloud.group.scale_in()
    agent.wait_status(phase="released", outcome="clean")
    agent.wait_for(lambda: webhook.posts("notice") and webhook.posts("outcome"))
    agent.wait_polls()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert sorted(agent.stages_run()) == ["drain", "notice", "post-drain", "pre-drain"]
    assert sorted(post["event"] for post in webhook.posts()) == ["notice", "outcome"]
    assert journal_warnings(agent) and agent.log().count("state file cannot be written") == 1
    assert agent.json("status")["phase"] == "released"


@FAULTS
def test_with_no_journal_a_restart_still_releases_the_hook(agent, cloud, disk, fault):
    cloud.group.add_hook()
    hook = agent.hook("drain", blocking=True)
    disk.spoil(fault)
    cloud.group.scale_in()
    start(agent)
    hook.wait()
    agent.kill()
    hook.release()
    start(agent)
    assert cloud.instance.wait_result() == "CONTINUE"


@FAULTS
def test_a_disk_that_fails_in_a_drain_does_not_stop_the_resume(agent, cloud, disk, fault):
    targets, ecs = cloud.elb.add_target_group(delay=0), cloud.add_ecs()
    start(agent, {"ecs.agent_endpoint": ecs.url}).cli("drain")
    agent.wait_polls()
    disk.spoil(fault)
    agent.cli("resume")
    agent.wait_phase("watching")
    assert ecs.status == "ACTIVE" and targets.ports(cloud.instance.id) == [80]


@FAULTS
def test_the_journal_catches_up_once_the_disk_is_fixed(agent, cloud, disk, fault):
    hook = agent.hook("drain")
    disk.spoil(fault)
    cloud.imds.spot()
    start(agent).wait_phase("drained")
    agent.wait_for(lambda: journal_warnings(agent))
    disk.fix()
    agent.wait_for(lambda: not journal_warnings(agent))
    agent.kill()
    start(agent).wait_phase("drained")
    assert len(hook.runs) == 1


def test_with_no_control_socket_a_command_does_not_say_that_the_agent_is_down(agent, disk):
    disk.spoil("read-only")
    assert "control.sock" in str(start(agent).json("status")["warnings"])
    assert "not running" not in agent.cli("drain", expect=1).stderr


def test_a_resume_on_a_full_disk_is_not_forgotten_at_a_restart(agent, disk):
    start(agent).cli("drain")
    agent.wait_polls()
    disk.spoil("full")
    agent.cli("resume")
    agent.wait_phase("watching")
    agent.kill()
    assert start(agent).json("status")["phase"] == "watching"


@FAULTS
@pytest.mark.xdist_group("kube-drain")
def test_with_no_journal_a_restart_still_lifts_the_cordon(agent, cloud, node, disk, fault):
    pod = node.add_pod("web")
    disk.spoil(fault)
    cloud.imds.rebalance()
    start(agent, {"rebalance.action": "drain"}).wait_status(phase="drained", outcome="clean")
    assert node.cordoned and pod.gone
    agent.kill()
    cloud.imds.withdraw(REBALANCE)
    start(agent).wait_for(lambda: node.pristine)
