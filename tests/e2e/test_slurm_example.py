"""The hooks in docs/examples/slurm, as they are, with a real slurmctld and slurmd."""
import subprocess

import pytest

from harness.container_host import work
from harness.engines import use_engines_image
from harness.ports import reserve_port
from harness.tools import REPOSITORY
from harness.waiting import holds, wait_for

pytest_plugins = "harness.engines"

EXAMPLE = REPOSITORY / "docs/examples/slurm"
CONFIGURATION = """ClusterName=test
SlurmctldHost={name}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={daemon}
SlurmUser=root
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny
NodeName={name} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, host):
        use_engines_image(host.container)
        self.host, self.name = host, host.container.name
        # Slurm resolves no IPv4 address on a host whose only one is 127.0.0.1.
        subprocess.run(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"], check=True)
        host.container.write("/etc/hostname", self.name)
        host.container.write("/etc/hosts", f"127.0.0.1 localhost {self.name}\n")
        host.container.write("/etc/slurm/slurm.conf", CONFIGURATION.format(
            name=self.name, controller=reserve_port(), daemon=reserve_port()))
        for hook in EXAMPLE.glob("*.d/*"):
            host.container.copy(hook, f"/etc/lastcall/hooks/{hook.relative_to(EXAMPLE)}")
        host.configure('hooks.env.SLURM_GRACE = "6"')
        host.boot("munge.service", "slurmctld.service", "slurmd.service")
        wait_for(lambda: self.node() == "idle none")

    def __call__(self, command):
        return self.host.container.output(command)

    def node(self):
        return self.host.container.output("sinfo --noheader --Node --format='%T %E'", check=False)

    def submit(self, name, script, options=""):
        self.host.container.write(f"/root/{name}", f"#!/bin/sh\n{script}\n")
        self(f"sbatch --output=/dev/null {options} /root/{name}")
        self.host.wait_event(name, "up")

    def job(self, name):
        return self(f"squeue --noheader --states=all --name={name} --format=%T")


@pytest.fixture
def slurm(host):
    return Slurm(host)


def test_on_a_spot_notice_jobs_are_signalled_and_requeued_unless_they_finish(cloud, host, slurm):
    slurm.submit("finishes", work("finishes", signal="USR1", stop_takes=1))
    slurm.submit("saves", work("saves", signal="USR1", stop_takes=5).replace("exit 0", "exit 75"))
    slurm.submit("deaf", work("deaf", signal="USR1", stop_takes=None))
    deadline = cloud.imds.spot(32)
    wait_for(lambda: slurm.node() == "draining lastcall: spot")
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert deadline - 20 <= host.wait_event("saves", "signal") < host.wait_event("saves", "down")
    assert host.wait_event("saves", "down") < deadline - 8
    wait_for(lambda: slurm.job("saves") == slurm.job("deaf") == "PENDING")
    assert slurm.job("finishes") == "COMPLETED"


@pytest.mark.full
def test_one_task_of_an_array_is_requeued_alone_and_across_a_restart_of_the_agent(cloud, host, slurm):
    script = work("saves", signal="USR1", stop_takes=1).replace("exit 0", "exit 75")
    slurm.submit("saves", f'[ "$SLURM_ARRAY_TASK_ID" = 2 ] || exit 0\n{script}', "--array=1-2")
    slurm.submit("deaf", work("deaf", signal="USR1", stop_takes=None))
    cloud.imds.spot(30)
    host.wait_event("saves", "down")
    host.signal("lastcall.service", "KILL")
    assert host.wait_phase("drained")["outcome"] == "clean"
    wait_for(lambda: sorted(slurm.job("saves").split()) == ["COMPLETED", "PENDING"])


@pytest.mark.full
def test_with_no_deadline_jobs_are_waited_for_and_a_resume_puts_the_node_back(host, slurm):
    slurm.submit("long", work("long", signal="USR1"))
    host.begin_drain()
    wait_for(lambda: slurm.node() == "draining lastcall: manual")
    holds(lambda: host.status()["phase"] == "draining", 3)
    host.lastcall("resume")
    wait_for(lambda: slurm.node() == "mixed none")
    assert not host.names("signal")


@pytest.mark.full
def test_an_operators_drain_is_left_alone(host, slurm):
    slurm(f"scontrol update nodename={slurm.name} state=drain reason='bad disk'")
    host.lastcall("drain")
    host.lastcall("resume")
    host.wait_phase("watching")
    assert slurm.node() == "drained bad disk"
