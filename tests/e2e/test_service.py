"""lastcall.service under a real systemd."""
import itertools
import json

import pytest

from harness.imds import SPOT
from harness.waiting import holds, wait_for

pytest_plugins = "harness.container_host"

SERVICE = "lastcall.service"


def test_the_service_reports_ready_and_says_what_it_does(cloud, host):
    host.boot()
    assert host.container.show(SERVICE, "Type") == "notify" and host.state(SERVICE) == "active"
    assert json.loads(host.lastcall("status", "--json"))["version"] == 1
    wait_for(lambda: "watching" in host.container.show(SERVICE, "StatusText").lower())
    cloud.imds.spot()
    wait_for(lambda: "drained" in host.container.show(SERVICE, "StatusText").lower())
    assert not host.container.run("systemd-analyze verify --man=no /usr/lib/systemd/system/lastcall*").stderr


def test_any_user_can_read_the_status_and_only_root_can_drain(host):
    host.boot().wait_phase("watching")
    as_nobody = ["runuser", "-u", "nobody", "--"]
    assert json.loads(host.container.output([*as_nobody, "cat", "/run/lastcall/status.json"]))
    assert host.container.run([*as_nobody, "lastcall", "drain"], check=False).returncode == 1
    assert host.status()["phase"] == "watching"


def test_user_data_can_start_the_service_while_the_gate_is_shut(cloud, host):
    """The kubelet and ECS are ordered after cloud-init, whose last stage waits for `systemctl start`."""
    for name in ("kubelet.service", "ecs.service"):
        host.unit(name, "[Unit]", "After=cloud-final.service", "[Service]")
    host.container.write("/etc/systemd/system/cloud-final.service",
                         "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=systemctl start lastcall\n")
    cloud.group.add_launch_hook()
    cloud.group.launch()
    host.container.boot()
    host.systemctl("start", "--no-block", "cloud-final.service", "kubelet.service", "ecs.service")

    for unit in ("cloud-final.service", "kubelet.service", "ecs.service", "lastcall-shutdown.service"):
        wait_for(lambda: host.state(unit) == "active", f"{unit} to start")
    host.wait_phase("launching")


def test_the_watchdog_is_fed_and_replaces_a_frozen_agent(cloud, host):
    """The shipped limit is shortened, and then the agent is frozen."""
    host.boot()
    assert host.container.show(SERVICE, "WatchdogUSec") not in ("0", "infinity")
    host.container.write(f"/etc/systemd/system/{SERVICE}.d/short.conf",
                         "[Service]\nWatchdogSec=4\nLimitCORE=0\n")
    host.systemctl("daemon-reload")
    host.systemctl("restart", SERVICE)
    holds(lambda: host.container.show(SERVICE, "NRestarts") == "0", 6)

    host.container.run(["kill", "-STOP", host.container.show(SERVICE, "MainPID")])
    cloud.imds.spot()
    host.wait_phase("drained")
    assert host.container.show(SERVICE, "NRestarts") == "1"


def test_the_service_is_restarted_without_limit(host):
    """By default systemd gives up after five starts in ten seconds."""
    host.boot()
    assert host.container.show(SERVICE, "Restart") == "always"
    assert host.container.show(SERVICE, "StartLimitIntervalUSec") == "0"


@pytest.mark.parametrize("interrupt", [f"systemctl restart {SERVICE}",
                                       f"kill -KILL $(systemctl show --value -p MainPID {SERVICE})"],
                         ids=["restart", "crash"])
def test_a_restart_in_mid_drain_goes_on_where_it_was(cloud, host, interrupt):
    """The finished hook does not run again, the interrupted one does, and the lifecycle hook stays held."""
    host.hook("notice")
    host.hook("pre-drain")
    host.hook("drain", "record drain; until [ -e /run/go ]; do sleep 0.1; done")
    host.hook("post-drain")
    cloud.group.add_hook()
    host.boot()
    cloud.group.scale_in()
    host.wait_record("drain")
    host.wait_record("notice scale-in")
    episode, folder = host.status()["episode"], host.container.output("stat -c %i /run/lastcall")

    host.container.run(interrupt)
    host.wait_record("drain", count=2)
    assert not cloud.instance.action().result
    assert host.container.output("stat -c %i /run/lastcall") == folder, "workloads have it mounted"
    host.container.run("touch /run/go")
    assert cloud.instance.wait_result() == "CONTINUE"
    assert sorted(host.record()) == [
        "drain", "drain", "notice scale-in", "post-drain scale-in", "pre-drain scale-in"]
    assert (host.status()["episode"], host.status()["outcome"]) == (episode, "clean")


def test_an_ordinary_root_hook_works(cloud, host):
    host.unit("app.service")
    host.hook("drain", """set -ex
for folder in /etc /home /opt /root /srv /tmp /usr/local /var/lib; do echo saved >$folder/saved; done
chown nobody /srv/saved
runuser -u nobody -- sh -c 'echo more >>/srv/saved'
su -s /bin/sh nobody -c true
pkill -0 -x sleep
systemctl stop app.service
ip address show lo
logger from the hook
sync""")
    host.boot("app.service")
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.container.read("/tmp/saved") == "saved\n"
    assert host.container.read("/srv/saved") == "saved\nmore\n"
    assert host.state("app.service") == "inactive"


def test_a_hook_has_no_seccomp_filter_of_ours_and_all_of_roots_capabilities(cloud, host):
    """The container itself is confined, so the measure is its PID 1."""
    fields = "grep -E '^(Cap(Prm|Eff|Bnd)|Seccomp|NoNewPrivs)' /proc/{0}/status; readlink /proc/{0}/ns/mnt"
    host.hook("drain", f"({fields.format('self')}) >/root/seen")
    host.boot()
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.container.read("/root/seen").strip() == host.container.output(fields.format(1))


def test_reloads_under_load_leave_no_gap_in_spot_polls(cloud, host):
    host.unit("web.service")
    host.hook("drain", 'record "$ROUND"')
    host.boot("web.service")
    pid, began = host.container.show(SERVICE, "MainPID"), len(cloud.imds.polls(SPOT))
    host.container.run("""
for round in $(seq 40); do
  printf 'hooks.env.ROUND = "%s"\\nsystemd.units = ["web.service", "other-%s"]\\n' $round $round >/root/new
  mv /root/new /etc/lastcall/config.toml
  lastcall status >/dev/null & lastcall drain --dry-run >/dev/null & kill -HUP """ + pid + """
  systemctl reload lastcall || exit
  wait
done""")
    polls = cloud.imds.polls(SPOT)[began:]
    gaps = [later.time - earlier.time for earlier, later in itertools.pairwise(polls)]
    assert gaps and max(gaps) < 1.5, "the interval is 1 s"
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert "40" in host.record() and host.container.show(SERVICE, "MainPID") == pid


def test_a_failed_reload_fails_systemctl_and_leaves_the_service_running(host):
    host.boot().configure("spot.interval = ")
    assert host.container.run(["systemctl", "reload", SERVICE], check=False).returncode != 0
    wait_for(lambda: "config.toml:1" in host.container.journal("-u", SERVICE))
    assert host.state(SERVICE) == "active" and host.container.show(SERVICE, "NRestarts") == "0"


def test_the_restart_unit_waits_for_a_running_hook(cloud, host):
    host.hook("drain", "record begun; until [ -e /run/go ]; do sleep 0.1; done; record ended")
    host.boot().begin_drain()
    host.wait_record("begun")
    pid = host.container.show(SERVICE, "MainPID")
    host.systemctl("start", "--no-block", "lastcall-restart")
    holds(lambda: host.container.show(SERVICE, "MainPID") == pid, 2)
    host.container.run("touch /run/go")
    wait_for(lambda: host.container.show(SERVICE, "MainPID") not in ("0", pid))
    assert host.wait_phase("drained")["outcome"] == "clean" and host.record() == ["begun", "ended"]


def test_a_service_that_is_ordered_after_the_agent_finds_its_files(host):
    host.container.write("/etc/systemd/system/app.service", "[Unit]\nAfter=lastcall.service\n[Service]\n"
                         "Type=oneshot\nExecStart=ls /run/lastcall/status.json /run/lastcall/hold\n")
    host.container.boot()
    host.systemctl("start", "lastcall", "app")
    assert host.container.show("app", "Result") == "success"


def test_a_drill_of_the_hosts_own_hooks_keeps_their_users(host):
    host.hook("drain", "id -un")
    host.configure('[hook.10-test]\nstage = "drain"\nuser = "nobody"')
    host.container.boot()
    assert "10-test: nobody" in host.lastcall("drill", "spot", "--hooks", "/etc/lastcall/hooks")
