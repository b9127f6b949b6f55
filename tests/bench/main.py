"""Runs the benchmarks that are named, or all of them. Exits with 1 where a figure misses its limit."""
import inspect
import os
import platform
import re
import sys
import textwrap
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "e2e"))

import applications  # noqa: E402
import containers  # noqa: E402
import fleet_reports  # noqa: E402
import footprint  # noqa: E402
import kubernetes  # noqa: E402
import pressure  # noqa: E402
import report  # noqa: E402
from harness.tools import BINARY  # noqa: E402


def benchmarks():
    return {run.__name__: run for run in (
        footprint.size, footprint.start, footprint.reaction, footprint.idle, footprint.growth,
        pressure.pressure,
        applications.wait, applications.release, applications.holders, applications.rest,
        containers.containers, containers.many_containers, fleet_reports.reports,
        kubernetes.kubernetes, kubernetes.latency, kubernetes.slow_server)}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f}")


def main(names):
    known = benchmarks()
    if unknown := [name for name in names if name not in known]:
        print(f"no benchmark {', '.join(unknown)}; there are: {', '.join(known)}", file=sys.stderr)
        return 2
    print(f"{BINARY}\n{machine()}\nAWS is a stand-in on loopback.")
    for name in names or known:
        print("\n" + textwrap.fill(f"{name}: {inspect.getdoc(known[name]) or ''}", 100), flush=True)
        known[name]()
    if report.missed:
        print("\nmissed: " + "; ".join(report.missed))
    return 1 if report.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
