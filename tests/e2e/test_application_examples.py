"""The examples of docs/applications.md, as they are."""
import json
import runpy

import pytest

from harness.tools import REPOSITORY
from harness.waiting import holds, wait_for

pytest_plugins = ["harness.holders", "harness.container_host"]

EXAMPLES = REPOSITORY / "docs/examples"
JOB = "#!/bin/sh\necho begun >>/tmp/jobs; until [ -e /tmp/go ]; do sleep 0.1; done; echo done >>/tmp/jobs\n"


def assert_released_only_after(cloud, host, end_job):
    cloud.group.scale_in()
    [name] = wait_for(lambda: [name for name in host.waiting() if name.startswith("hold ")])
    holds(lambda: not cloud.instance.action().result, 1)
    end_job()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert host.wait_phase("released")["outcome"] == "clean"
    return name


@pytest.mark.parametrize("path", ["queue-worker/worker", "lock-protocol/hold.py", "training/train.py"])
def test_the_page_shows_the_file(path):
    assert (EXAMPLES / path).read_text() in (REPOSITORY / "docs/applications.md").read_text()


def test_the_queue_worker_finishes_its_job_and_takes_no_other(cloud, host):
    cloud.group.add_hook()
    host.container.copy(EXAMPLES / "queue-worker/worker", "/usr/local/bin/worker")
    host.container.write("/usr/local/bin/process-one-job", JOB, 0o755)
    host.boot().container.run("systemd-run --uid=nobody worker")
    wait_for(lambda: host.container.read("/tmp/jobs"))
    assert_released_only_after(cloud, host, lambda: host.container.run("touch /tmp/go"))
    assert host.container.read("/tmp/jobs").split() == ["begun", "done"]


def test_the_protocol_in_python(agent, cloud):
    run_held = runpy.run_path(EXAMPLES / "lock-protocol/hold.py")["run_held"]

    def job():
        cloud.imds.spot()
        agent.wait_for(agent.waiting)
        holds(lambda: agent.status()["phase"] == "draining", 0.5)
    assert run_held(job, agent.start().run_dir)
    agent.wait_status(outcome="clean")
    assert not run_held(pytest.fail, agent.run_dir)


def test_the_training_job_saves_at_a_notice(agent, cloud, apps):
    agent.start().write_config("41", "checkpoint")
    trainer = apps.spawn("hold", "--signal", "USR1", "--", EXAMPLES / "training/train.py")
    assert trainer.stdout.readline() == "step 42\n"
    cloud.imds.spot()
    agent.wait_status(outcome="clean")
    assert ["42", *trainer.stdout.read().split()][-1] == (agent.root / "checkpoint").read_text()


def test_a_hold_works_from_a_real_container_as_a_user_who_is_not_root(cloud, host):
    """`lastcall hold` is its PID 1, with no capability, and RUN_DIR is read-only."""
    def bind(path, *options):
        return {"source": path, "destination": path, "type": "bind", "options": ["bind", *options]}

    cloud.group.add_hook()
    host.container.write("/usr/local/bin/process-one-job", JOB, 0o755)
    host.container.write("/root/bundle/config.json", json.dumps({
        "ociVersion": "1.0.2", "root": {"path": "root", "readonly": True},
        "process": {"args": ["lastcall", "hold", "--", "process-one-job"], "cwd": "/",
                    "user": {"uid": 1000, "gid": 1000}, "env": ["PATH=/usr/bin:/usr/local/bin"]},
        "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
                   {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
                   bind("/usr", "ro"), bind("/tmp"), bind("/run/lastcall", "ro")],
        "linux": {"namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "uts")]}}))
    run = "runc --rootless=true run --no-new-keyring --bundle /root/bundle job"
    host.boot().container.run("mkdir /root/bundle/root && cp -P /bin /lib* /root/bundle/root && "
                              f"systemd-run --unit=job --collect {run}")
    wait_for(lambda: host.container.read("/tmp/jobs"))
    assert host.container.output("stat -c %u /tmp/jobs") == "1000"
    name = assert_released_only_after(cloud, host, lambda: host.container.run("touch /tmp/go"))
    assert name.endswith(" (lastcall)")
    wait_for(lambda: host.state("job") == "inactive")
    assert host.container.run(run, check=False).returncode == 75


def test_the_scripts_for_a_github_runner(cloud, host):
    def run(name):
        return host.container.run(["runuser", "-u", "nobody", "--", "bash", "-e", f"/opt/lastcall/{name}.sh"],
                                  env={"RUNNER_TEMP": "/tmp"}, check=False).returncode

    cloud.group.add_hook()
    for script in (EXAMPLES / "github-actions").iterdir():
        host.container.copy(script, f"/opt/lastcall/{script.name}")
    host.boot().wait_phase("watching")
    assert run("job-started") == 0
    assert_released_only_after(cloud, host, lambda: run("job-completed"))
    assert run("job-started") == 1
