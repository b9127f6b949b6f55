"""Whether the agent still reacts in time on a host that is short of memory."""
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from footprint import MIB, host, wait_for_start_up
from harness.container_cgroups import Cgroups
from harness.measure import anonymous_memory, longest_poll_gap, resident_memory
from harness.tools import BINARY
from report import figure

LIMIT = 128 * MIB
# It takes nearly all the memory, and then makes the kernel evict what is left, again and again.
HOG = """
import mmap, random, sys
taken = bytearray(b"x") * int(sys.argv[2])
with open(sys.argv[1], "rb") as file:
    pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    pages.madvise(mmap.MADV_RANDOM)
    while True:
        pages[random.randrange(len(pages))]
"""


def uncache(path):
    """So that its pages are charged to the control group that reads it next."""
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextlib.contextmanager
def small_group():
    groups = Cgroups(f"lastcall-bench-{os.getpid()}")
    enter = groups.enter([])
    try:
        groups.limit_memory(LIMIT)
        yield enter
    finally:
        groups.remove()


def major_faults(agent):
    return int(Path(f"/proc/{agent.process.pid}/stat").read_text().rpartition(") ")[2].split()[9])


def one_notice(enter):
    with host(tls=True) as (cloud, agent):
        cloud.elb.add_target_group()
        hook = agent.hook("notice")
        copy, ballast = shutil.copy(BINARY, agent.root), agent.root / "ballast"
        ballast.write_bytes(b"x" * 2 * LIMIT)
        uncache(copy)
        uncache(ballast)
        agent.launcher = [*enter, "sh", "-c", 'shift; exec "$0" "$@"', copy]
        wait_for_start_up(cloud, agent.start())
        with subprocess.Popen([*enter, sys.executable, "-c", HOG, ballast, str(LIMIT - 16 * MIB)]) as hog:
            try:
                time.sleep(15)
                code, faults = resident_memory(agent) - anonymous_memory(agent), major_faults(agent)
                noticed = time.time()
                cloud.imds.spot()
                started = hook.wait().started
                [call, *_] = agent.wait_for(lambda: cloud.calls("DeregisterTargets", "ok"))
                assert hog.poll() is None, "the memory hog has died"
                return (code / MIB, major_faults(agent) - faults, longest_poll_gap(agent), started - noticed,
                        call.time - noticed)
            finally:
                hog.kill()


def pressure():
    """The agent shares a control group of 128 MiB, with no swap, with a process that takes 112 MiB and reads
    a large file at random. After 15 s a Spot notice appears, up to 0.5 s before the next poll. 5 runs."""
    with small_group() as enter:
        code, faults, gaps, scripts, calls = zip(*(one_notice(enter) for _ in range(5)))
    figure("the agent's code left in memory, median", statistics.median(code), "MiB")
    figure("its major faults after the notice, median", statistics.median(faults), "")
    figure("between Spot polls, longest", max(gaps), "s", 1)
    figure("notice to script, slowest", max(scripts), "s", 2)
    figure("notice to deregistration, slowest", max(calls), "s", 2)
