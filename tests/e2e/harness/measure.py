"""What a running agent costs, as /proc tells it."""
import itertools
import os
import time
from pathlib import Path

from .imds import SPOT


def _bytes(agent, field):
    for line in Path(f"/proc/{agent.process.pid}/status").read_text().splitlines():
        if line.startswith(field + ":"):
            return int(line.split()[1]) * 1024


def resident_memory(agent):
    return _bytes(agent, "VmRSS")


def peak_memory(agent):
    return _bytes(agent, "VmHWM")


def anonymous_memory(agent):
    return _bytes(agent, "RssAnon")


def cpu_seconds(agent):
    threads = Path(f"/proc/{agent.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def descriptors(agent):
    """The fewest in a second, which leaves out the connections that come and go."""
    counts = []
    for _ in range(200):
        counts.append(len(os.listdir(f"/proc/{agent.process.pid}/fd")))
        time.sleep(0.005)
    return min(counts)


def notice_time(cloud):
    """When the first reply with the Spot notice was sent."""
    return next(poll.replied for poll in cloud.imds.polls(SPOT) if poll.status == 200)


def longest_poll_gap(agent):
    times = [poll.time for poll in agent.instance.imds.polls(SPOT)] + [time.time()]
    return max(later - earlier for earlier, later in zip(times, times[1:]))


def disturb(agent, polls):
    """Lets so many Spot polls pass, with a fault on every tenth and a dead token now and then."""
    imds = agent.instance.imds
    faults = itertools.cycle(["reset", "malformed", "truncated", "empty", "nested", "huge", 500])
    while polls > 0:
        imds.requests.clear()  # Else counting gets slower as the record grows.
        imds.faults.set(SPOT, next(faults), every=10)
        imds.expire_tokens()
        agent.wait_polls(count=50)
        polls -= len(imds.polls(SPOT))
    imds.faults.heal()
