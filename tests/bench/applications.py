"""What holds cost, and how soon applications hear. Each function's docstring is its method."""
import contextlib
import os
import statistics
import subprocess
import time
import types

from footprint import host, wait_for_start_up
from harness.holders import Applications, is_asleep, wake_ups
from harness.measure import cpu_seconds, notice_time
from report import figure


@contextlib.contextmanager
def host_with_applications():
    with host() as (cloud, agent), contextlib.closing(Applications(agent)) as apps:
        wait_for_start_up(cloud, agent.start())
        yield cloud, agent, apps


def wait():
    """From just before the reply with the Spot notice is sent until `lastcall wait` has exited; 21 agents."""
    times = []
    for _ in range(21):
        with host_with_applications() as (cloud, agent, apps):
            waiter = apps.waiter()
            cloud.imds.spot()
            waiter.wait()
            returned = time.time()
            times.append((returned - notice_time(cloud)) * 1000)
    figure("notice to wait's return, median", statistics.median(times), "ms", 10)
    figure("notice to wait's return, slowest", max(times), "ms")


def time_release(cloud, end_last_hold):
    ended = time.time()
    end_last_hold()
    time.sleep(0.4)  # Looking sooner would compete with the stand-in for the interpreter.
    cloud.instance.wait_result()
    return (cloud.calls("CompleteLifecycleAction")[0].time - ended) * 1000


def release():
    """From the end of the last held job's input until CompleteLifecycleAction arrives; 21 scale-ins, at
    points spread over the agent's interval between tests of the lock."""
    times = []
    for run in range(21):
        with host_with_applications() as (cloud, agent, apps):
            job = apps.job()
            cloud.group.scale_in()
            agent.wait_for(lambda: cloud.instance.action().heartbeats)
            time.sleep(0.2 + run * 0.005)
            times.append(time_release(cloud, job.stdin.close))
    figure("last hold to the lifecycle call, median", statistics.median(times), "ms")
    figure("last hold to the lifecycle call, slowest", max(times), "ms", 250)


def hold_many(count):
    with host_with_applications() as (cloud, agent, apps):
        read_end, write_end = os.pipe()
        quiet = {"stdin": read_end, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        holders = [apps.spawn("hold", "--", "cat", **quiet) for _ in range(count)]
        last = apps.job()
        agent.wait_for(lambda: all(map(is_asleep, holders)))

        def used():
            of_holders = sum(cpu_seconds(types.SimpleNamespace(process=each)) for each in holders)
            return cpu_seconds(agent), of_holders

        before = used()
        cloud.group.scale_in()
        time.sleep(12)
        assert len(agent.waiting()) == count + 1
        costs = [(now - then) * 1000 for now, then in zip(used(), before)]
        os.close(read_end), os.close(write_end)
        agent.wait_for(lambda: len(agent.waiting()) == 1)
        return (*costs, time_release(cloud, last.stdin.close))


def holders():
    """So many `lastcall hold` processes, under a scale-in for 12 s. CPU time is from schedstat. Linear cost
    would make each ratio 10."""
    few, many = hold_many(100), hold_many(1000)
    for index, who in enumerate(("the agent's", "the holders'")):
        figure(f"{who} CPU, 100 holders", few[index], "ms")
        figure(f"{who} CPU, 1,000 holders", many[index], "ms")
        figure("ratio", many[index] / few[index], "", 15, 10)
    figure("last of 1,000 to the lifecycle call", many[2], "ms", 250)


def rest():
    """130 s at rest, in which the status file is rewritten twice. Wake-ups are context switches. The agent
    wakes for its metadata polls anyway, so strace counts its calls on locks and on the hold file."""
    with host_with_applications() as (cloud, agent, apps):
        sleepers = {"hold": apps.job(), "wait": apps.waiter()}
        time.sleep(1)
        before = {name: wake_ups(process) for name, process in sleepers.items()}
        trace = agent.root / "trace"
        subprocess.run(["timeout", "130", "strace", "-fqq", "-o", trace, "-e",
                        "trace=flock,%file", "-p", str(agent.process.pid)], check=False)
        lines = trace.read_text().splitlines()
        assert sum("rename" in line and ".drafts" in line for line in lines) >= 2
        for name, process in sleepers.items():
            figure(f"wake-ups of {name}", wake_ups(process) - before[name], "", 0)
        about_holds = [line for line in lines if any(word in line for word in ("flock(", '/hold"', "/locks"))]
        figure("the agent's calls about holds", len(about_holds), "", 0)
