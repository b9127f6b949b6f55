"""What `lastcall report` costs. Each function's docstring is its method."""
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness.reports import NIGHT, Episode, blocked, in_envelope, lines
from harness.tools import BINARY
from report import figure

POOLS = [(f"m{size}g.large", f"eu-west-1{zone}") for size in range(10) for zone in "abc"]
MARK = 0xabcdef  # An episode's number, which is replaced in its text.


def write_reports(path, count, only_outcomes):
    """Copies of 600 episodes, each under a new id, as making every one would take minutes."""
    templates = []
    for number in range(600):
        episode = Episode(MARK, NIGHT + number * 300, POOLS[number % len(POOLS)])
        if number % 3 == 0 or only_outcomes:
            episode.notice("rebalance", "notify")
        episode.notice(after=200)
        if number % 4 == 0 or only_outcomes:
            episode.outcome("forced", blocked(f"shop/app{number % 50}-5d9c7b8f4-x7k2p", f"app{number % 50}"))
        elif number % 50 != 1:
            episode.outcome()
        templates.append(lines(episode, wrap=in_envelope)[-1 if only_outcomes else 0:])
    with open(path, "w") as file:
        number = 0
        while count > 0:
            reports = templates[number % len(templates)][:count]
            file.write("\n".join(reports).replace(f"{MARK:x}", f"{number:06x}") + "\n")
            count, number = count - len(reports), number + 1
    return number


def run_report(path, episodes):
    """Seconds and MiB. GNU time starts it, as a child's peak memory begins at its parent's."""
    began = time.monotonic()
    result = subprocess.run(["/usr/bin/time", "--format=%M", BINARY, "report", "--json", path],
                            capture_output=True, check=True, env={})
    took = time.monotonic() - began
    summary = json.loads(result.stdout)
    assert (summary["episodes"], summary["skipped_lines"]) == (episodes, 0)
    return took, int(result.stderr) / 1024


def measure(count, only_outcomes=False):
    """The median seconds, the most MiB, and the file's megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reports"
        episodes = write_reports(path, count, only_outcomes)
        os.sync()
        seconds, memory = zip(*(run_report(path, episodes) for _ in range(5)))
        return statistics.median(seconds), max(memory), path.stat().st_size / 1e6


def reports():
    """`lastcall report` on a file of whole reports in EventBridge's envelope, just written. The usual
    episode has two or three. In the worst case for memory, each report is an episode that was not clean.
    Times are medians of 5 runs."""
    tenth, whole, worst = measure(100_000), measure(1_000_000), measure(1_000_000, only_outcomes=True)
    figure("a million reports: the file", whole[2], "MB")
    figure("100,000: time", tenth[0], "s")
    for name, (seconds, memory, _) in {"a million": whole, "the worst case": worst}.items():
        figure(f"{name}: time", seconds, "s", at_most=10)
        figure(f"{name}: peak memory", memory, "MiB", at_most=200)
    figure("time for ten times the reports", whole[0] / tenth[0], "times", at_most=13)
