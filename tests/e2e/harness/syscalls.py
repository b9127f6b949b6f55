"""Makes the agent's system calls slow or failing, through strace."""
import shutil

import pytest


def trace(agent, *options):
    """Has the agent's next start go through strace with these options. Returns the trace's file."""
    if not shutil.which("strace"):
        pytest.skip("strace is missing: run tests/tools/strace")
    output = agent.root / "trace"
    output.write_text("")
    # Commands go through strace too. With -A they do not truncate the daemon's trace.
    agent.launcher = ["strace", "-D", "-f", "-qq", "-A", "-o", output, *options]
    # A leak check at exit cannot run under strace.
    agent.env["ASAN_OPTIONS"] = agent.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return output


def stall(agent, *paths):
    """Each call that names one of the paths takes an hour."""
    calls = "openat,newfstatat,statx,access,mkdir"
    return trace(agent, "-e", f"trace={calls}", *(word for path in paths for word in ("-P", path)),
                 "-e", f"inject={calls}:delay_enter=3600s")
