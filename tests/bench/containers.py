"""How soon containers are signalled, and what many cost. Each function's docstring is its method."""
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from footprint import host, wait_for_start_up
from harness.cloud import Cloud
from harness.container import Container
from harness.container_host import Host
from harness.engine import Engine
from harness.engines import IMAGE, RealEngine
from harness.measure import cpu_seconds, notice_time
from harness.waiting import wait_for
from report import figure

# A shell's own `read` starts no process, which would compete with the engine.
SCRIPT = ("trap 'read now _ </proc/uptime; echo $now >>/var/log/signals; sleep 5; exit' TERM; "
          "echo >>/var/log/ready; while :; do sleep 3600 & wait; done")


def signal_real_containers(count):
    with Cloud() as cloud, tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        machine = Container(Path(folder) / "container")
        cleanup.callback(machine.destroy)
        docker = RealEngine(Host(machine, cloud.instance), "docker").boot()
        for _ in range(count):
            docker("run", *docker.run_options, IMAGE, "/bin/busybox", "sh", "-c", SCRIPT)
        wait_for(lambda: len(machine.read("/var/log/ready")) == count)
        cloud.imds.spot()
        time.sleep(4)  # Looking sooner would compete with the engine.
        docker.host.wait_phase("drained", 100)
        signals = [float(line) for line in machine.read("/var/log/signals").split()]
        assert len(signals) == count
        booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return booted + max(signals) - notice_time(cloud)


def containers():
    """100 containers with no network, on a real dockerd that shares the cores. From the reply with the Spot
    notice until the last one's shell has run its trap; 3 runs."""
    times = [signal_real_containers(100) for _ in range(3)]
    figure("last of 100 signalled, median", statistics.median(times), "s", 2)
    figure("last of 100 signalled, slowest", max(times), "s")


def drain_stand_in(count):
    with host() as (cloud, agent), Engine(agent.root / "engine.sock") as engine:
        stopped = [engine.add(f"app-{index}", stop_takes=3) for index in range(count)]
        wait_for_start_up(cloud, agent.start({"docker.enabled": True, "docker.socket": engine.host}))
        before = cpu_seconds(agent)
        cloud.imds.spot()
        while agent.status()["phase"] != "drained":
            time.sleep(0.5)
        assert agent.status()["outcome"] == "clean"
        last = max(each.signalled for each in stopped) - notice_time(cloud)
        return (cpu_seconds(agent) - before) * 1000, len(engine.requests), last


def many_containers():
    """A whole Spot drain on a stand-in engine, whose containers take 3 s to stop. CPU time is from
    schedstat; the median of 3 runs. Linear cost would make each ratio 10."""
    few, many = ([statistics.median(each) for each in zip(*(drain_stand_in(count) for _ in range(3)))]
                 for count in (100, 1000))
    for index, (what, unit) in enumerate((("the agent's CPU", "ms"), ("requests", ""))):
        figure(f"{what}, 100 containers", few[index], unit)
        figure(f"{what}, 1,000 containers", many[index], unit)
        figure("ratio", many[index] / few[index], "", 15, 10)
    figure("last of 1,000 signalled", many[2], "s")
