"""A new job against a new drain, with real processes: no job starts and is then cut short by the release."""
import random
import socket
import subprocess
import time

import pytest

from harness.tools import BINARY

# Each worker makes one attempt for each line of input. A job that outlives the release says so.
WORKER = """
while read -r _; do
  "$0" hold --run-dir "$1" -- sh -c 'sleep 0.02; test ! -e released' 2>/dev/null
  echo $?
done
"""


def post(agent, path):
    """Sent by hand, as starting `lastcall drain` would blur the moment."""
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(agent.state_dir / "control.sock"))
    client.sendall(f"POST {path} HTTP/1.0\r\nContent-Length: 2\r\n\r\n{{}}".encode())
    return client


@pytest.mark.parametrize("races", [40, pytest.param(1000, marks=pytest.mark.full)])
def test_no_job_starts_and_is_then_cut_short(agent, races):
    """The `post-drain` hook comes before the release. The head start is tuned to keep the race close."""
    released = agent.root / "released"
    agent.start({"hook.release.stage": "post-drain", "hook.release.run": ["/usr/bin/touch", str(released)]})
    workers = [subprocess.Popen(["sh", "-c", WORKER, BINARY, agent.run_dir], cwd=agent.root, env=agent.env,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(2)]
    jitter, head_start, step, statuses = random.Random(races), 0.0, 0.02, []

    def offer_jobs():
        for worker in workers:
            worker.stdin.write(b"\n")

    for _ in range(races):
        lead = head_start + jitter.uniform(-0.001, 0.001)
        if lead < 0:
            offer_jobs()
            time.sleep(-lead)
        with post(agent, "/drain"):
            if lead >= 0:
                time.sleep(lead)
                offer_jobs()
            results = [int(worker.stdout.readline()) for worker in workers]
        agent.wait_status(outcome="clean")
        statuses += results
        head_start += step * (results.count(0) - results.count(75)) / len(workers)
        # On a busy machine a job needs a long head start, so the step grows until each side has won once.
        step = max(0.0005, step * 0.8) if len(set(statuses)) > 1 else min(1, step * 2)
        with post(agent, "/resume"):
            agent.wait_status(phase="watching", accepting_work=True)
        released.unlink()

    for worker in workers:
        worker.communicate()
    print(f"{statuses.count(0)} jobs ran, and {statuses.count(75)} were refused")
    assert set(statuses) == {0, 75}
