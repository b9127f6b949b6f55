"""What the agent costs a host. Each function's docstring is its method, and is printed with its figures."""
import contextlib
import statistics
import time

from harness.agent import Agent
from harness.cloud import Cloud
from harness.imds import SPOT
from harness.measure import anonymous_memory, cpu_seconds, descriptors, disturb, resident_memory
from harness.tools import BINARY
from report import figure

MIB = 1 << 20


@contextlib.contextmanager
def host(**options):
    with Cloud(**options) as cloud, Agent(cloud.instance) as agent:
        cloud.group.add_hook()
        yield cloud, agent


def wait_for_start_up(cloud, agent):
    agent.wait_for(lambda: cloud.calls("DescribeLifecycleHooks", "ok"))
    agent.wait_polls()


def size():
    """The binary's size on disk. The limit is meant for the static binary that ./dev dist builds."""
    figure("file", BINARY.stat().st_size / 1e6, "MB", 10, 8)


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


def reaction():
    """From just before the reply with the Spot notice is sent until a `notice` hook, a shell script, has run
    `date`; 21 agents, each past its start-up calls."""
    times = []
    for _ in range(21):
        with host() as (cloud, agent):
            hook = agent.hook("notice")
            wait_for_start_up(cloud, agent.start())
            cloud.imds.spot()
            time.sleep(0.7)
            started = hook.wait().started
            reply = next(poll for poll in cloud.imds.polls(SPOT) if poll.status == 200)
            times.append((started - reply.replied) * 1000)
    figure("notice to hook, median", statistics.median(times), "ms", 10)
    figure("notice to hook, slowest", max(times), "ms")


def idle():
    """Two minutes at rest on a Spot instance, after start-up calls over TLS. Each request takes a new
    connection. CPU time is the sum of all threads' schedstat; memory is from /proc/PID/status at the end."""
    seconds = 120
    with host(tls=True) as (cloud, agent):
        wait_for_start_up(cloud, agent.start())
        time.sleep(3)
        began, cpu, calls = time.time(), cpu_seconds(agent), len(cloud.calls())
        time.sleep(seconds)
        cpu = cpu_seconds(agent) - cpu
        requests = [request for request in cloud.imds.requests if began <= request.time < began + seconds]
        polls = [request.time for request in requests if request.path == SPOT]
        gaps = [(later - earlier) * 1000 for earlier, later in zip(polls, polls[1:])]

        figure("between Spot polls, median", round(statistics.median(gaps)), "ms", 505, 500)
        figure("between Spot polls, longest", max(gaps), "ms")
        figure("metadata requests", len(requests) / seconds, "a second", 3.3)
        figure("API calls", len(cloud.calls()) - calls, "", 0)
        figure("CPU", cpu * 1000 * 60 / seconds, "ms/min", 80, 40)
        figure("resident memory", resident_memory(agent) / MIB, "MiB", 10, 7)
        figure("of it anonymous", anonymous_memory(agent) / MIB, "MiB", 3)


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
