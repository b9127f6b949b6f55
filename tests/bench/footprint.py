"""What the agent costs a host. Each function's docstring is its method, and is printed with its figures."""
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import floor
from harness.agent import Agent
from harness.cloud import Cloud
from harness.imds import SPOT
from harness.measure import anonymous_memory, cpu_seconds, descriptors, disturb, notice_time, resident_memory
from harness.tools import BINARY
from harness.waiting import wait_for
from report import figure

MIB = 1 << 20


@contextlib.contextmanager
def host(**options):
    with (Cloud(**options) as cloud, tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory,
          Agent(cloud.instance) as agent):
        agent.run_dir = Path(in_memory)  # As /run is on a host.
        agent.status_file = agent.run_dir / "status.json"
        cloud.group.add_hook()
        yield cloud, agent


def wait_for_start_up(cloud, agent):
    agent.wait_for(lambda: cloud.calls("DescribeLifecycleHooks", "ok"))
    agent.wait_polls()


def size():
    """The binary's size on disk. The limit is meant for the static binary that ./dev dist builds."""
    figure("file", BINARY.stat().st_size / 1e6, "MB", 8.5, 6)


def start():
    """From just before the process is spawned to the first Spot poll, token included; 21 starts."""
    times = []
    for _ in range(21):
        with host() as (cloud, agent):
            began = time.time()
            agent.start(wait=False)
            time.sleep(0.2)  # Looking sooner would compete with the stand-in for the interpreter.
            times.append((agent.wait_for(lambda: cloud.imds.polls(SPOT))[0].time - began) * 1000)
    figure("start to first Spot poll, median", statistics.median(times), "ms", 50, 10)
    figure("start to first Spot poll, slowest", max(times), "ms")


def notice_to_script(cloud, hook):
    """Gives a Spot notice. Returns the milliseconds from the first reply that has it to the script."""
    cloud.imds.spot()
    time.sleep(0.7)  # Looking sooner would compete for the cores.
    started = hook.wait().started
    return (started - notice_time(cloud)) * 1000


def reaction():
    """From just before the reply with the Spot notice is sent until a `notice` hook, a shell script, has run
    `date`. Medians of 41 agents, each past its start-up calls, and of 41 bare C loops, in turns."""
    times, floor_times = [], []
    with floor.built() as program:
        for _ in range(41):
            with host() as (cloud, agent):
                hook = agent.hook("notice")
                wait_for_start_up(cloud, agent.start())
                times.append(notice_to_script(cloud, hook))
            with host() as (cloud, never_started):
                hook = never_started.hook("notice")
                with floor.running(program, cloud, hook.path):
                    wait_for(lambda: len(cloud.imds.polls(SPOT)) > 2)
                    floor_times.append(notice_to_script(cloud, hook))
    figure("notice to script", statistics.median(times), "ms")
    figure("notice to script, slowest", max(times), "ms")
    figure("the bare loop's", statistics.median(floor_times), "ms")
    figure("to the bare loop's", statistics.median(times) / statistics.median(floor_times), "times", 1.5, 1.1)


def idle():
    """Two minutes at rest on a Spot instance, after start-up calls over TLS. Each request takes a new
    connection. Medians of 3 agents and of 3 bare C loops that make the same requests, all running at once.
    CPU time is the sum of all threads' schedstat; memory is from /proc/PID/status at the end."""
    seconds, copies = 120, 3
    with floor.built() as program, contextlib.ExitStack() as stack:
        agents, loops = [], []
        for _ in range(copies):
            cloud, agent = stack.enter_context(host(tls=True))
            agents.append(agent.start())
            time.sleep(0.08)  # So that they take turns, and none finds the caches warmed by another.
            loops.append(stack.enter_context(floor.running(program, stack.enter_context(Cloud()))))
            time.sleep(0.08)
        time.sleep(5)
        assert cloud.calls("DescribeLifecycleHooks", "ok")
        began, calls = time.time(), len(cloud.calls())
        before = [cpu_seconds(each) for each in agents + loops]
        time.sleep(seconds)
        after = [cpu_seconds(each) for each in agents + loops]
        used = [(now - then) * 1000 * 60 / seconds for now, then in zip(after, before)]
        cpu, floor_cpu = statistics.median(used[:copies]), statistics.median(used[copies:])
        requests = [request for request in cloud.imds.requests if began <= request.time < began + seconds]
        polls = [request.time for request in requests if request.path == SPOT]
        gaps = [(later - earlier) * 1000 for earlier, later in zip(polls, polls[1:])]

        figure("between Spot polls, median", round(statistics.median(gaps)), "ms", 505, 500)
        figure("between Spot polls, longest", max(gaps), "ms")
        figure("metadata requests", len(requests) / seconds, "a second", 3.3)
        figure("API calls", len(cloud.calls()) - calls, "", 0)
        figure("CPU", cpu, "ms/min")
        figure("the bare loop's CPU", floor_cpu, "ms/min")
        figure("CPU, to the bare loop's", cpu / floor_cpu, "times", 1.35, 1.1)
        figure("resident memory", statistics.median(map(resident_memory, agents)) / MIB, "MiB", 7, 5)
        figure("of it anonymous", statistics.median(map(anonymous_memory, agents)) / MIB, "MiB", 3)


def growth():
    """100,000 Spot polls at spot.interval=1ms, after 10,000 to warm up. Every tenth meets a reset or a
    malformed, truncated, empty, nested, endless or 500 reply; tokens die; the API refuses connections.
    The limit on memory allows for the allocator's slack: it is under one byte a poll."""
    with host() as (cloud, agent):
        cloud.api.refuse()
        agent.start({"spot.interval": "1ms"})
        disturb(agent, 10_000)
        open_files, memory = descriptors(agent), anonymous_memory(agent)
        disturb(agent, 100_000)
        figure("growth in descriptors", descriptors(agent) - open_files, "", 0)
        figure("growth in anonymous memory", (anonymous_memory(agent) - memory) / 1024, "KiB", 96, 0)
