"""The examples in docs/examples, as they are, under a real systemd."""
import gzip

from harness.tools import REPOSITORY
from harness.waiting import wait_for

pytest_plugins = "harness.container_host"

EXAMPLES = REPOSITORY / "docs/examples"

# Its job is a child process, which ends when the test says so.
RUNNER = """#!/bin/sh
trap 'record quitting "$1"; quit=1' QUIT
until [ "$quit" ]; do
  record job begun "$1"
  sh -c 'until [ -e /run/go ]; do sleep 0.1; done; record job done "$0"' "$1" &
  until wait; do :; done
done
"""

TRAINER = """#!/bin/sh
trap 'sleep 1; record saved; touch /var/lib/trainer/checkpoint.done' USR1
mkdir -p /var/lib/trainer
touch /var/lib/trainer/checkpoint.done
record training
while :; do sleep 0.1; done
"""


def test_a_ci_runner_finishes_its_job_before_a_scale_in(cloud, host):
    host.container.copy(EXAMPLES / "ci-runner/runner@.service", "/etc/systemd/system/runner@.service")
    host.container.copy(EXAMPLES / "ci-runner/runner.toml", "/etc/lastcall/config.d/runner.toml")
    host.container.write("/usr/local/bin/runner", RUNNER, 0o755)
    cloud.group.add_hook(timeout=6)
    host.boot("runner@1.service", "runner@2.service")
    host.wait_record("job begun 1"), host.wait_record("job begun 2")
    cloud.group.scale_in()

    host.wait_record("quitting 1"), host.wait_record("quitting 2")
    wait_for(lambda: len(cloud.instance.action().heartbeats) >= 2)
    assert not cloud.instance.action().result
    host.container.run("touch /run/go")
    assert cloud.instance.wait_result() == "CONTINUE"
    assert sorted(host.record()[4:]) == ["job done 1", "job done 2"] and host.status()["outcome"] == "clean"


def test_the_checkpoint_hook_waits_for_a_fresh_checkpoint(cloud, host):
    host.container.copy(EXAMPLES / "checkpoint/10-checkpoint", "/etc/lastcall/hooks/drain.d/10-checkpoint")
    host.container.write("/usr/local/bin/trainer", TRAINER, 0o755)
    host.container.write("/etc/systemd/system/trainer.service", "[Service]\nExecStart=trainer\n")
    host.hook("post-drain")
    host.boot().systemctl("start", "trainer.service")
    host.wait_record("training")
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.record() == ["training", "saved", "post-drain spot"]


def test_the_log_flush_uploads_the_last_lines_at_a_power_off(cloud, host, webhook):
    host.container.copy(EXAMPLES / "log-flush/90-flush-logs",
                        "/etc/lastcall/hooks/post-drain.d/90-flush-logs")
    settings = (EXAMPLES / "log-flush/logs.toml").read_text()
    host.container.write("/etc/lastcall/config.d/logs.toml",
                         settings.replace("https://logs.example.com", webhook.url))
    host.hook("drain", "logger famous last words")
    host.boot().wait_phase("watching")
    host.container.poweroff()

    [upload] = webhook.requests
    assert (upload.method, upload.path) == ("PUT", f"/hosts/{cloud.instance.id}.log.gz")
    assert b"famous last words" in gzip.decompress(upload.body)
