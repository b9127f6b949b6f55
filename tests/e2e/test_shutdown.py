"""The shutdown notice, in a container that really powers off."""
import json

import pytest

from harness.waiting import holds, wait_for

pytest_plugins = "harness.container_host"

STAGES = ("notice", "pre-drain", "drain", "post-drain", "resume")
NEEDED_BY_HOOKS = ("kubelet.service", "ecs.service", "containerd.service", "docker.service",
                   "snap.kubelet-eks.daemon.service", "link.service")


def holds_delay_lock(host):
    locks = host.container.output("systemd-inhibit --list --no-legend", check=False)
    return any("lastcall" in line and line.endswith("delay") for line in locks.splitlines())


@pytest.fixture
def hooked(host):
    for stage in STAGES:
        host.hook(stage)
    return host


@pytest.mark.parametrize("logind, seconds", [(True, 0), (True, 7), (False, 1)],
                         ids=["within the lock", "past the lock's 5 s", "no logind"])
def test_hooks_run_in_order_before_anything_that_they_need_stops(hooked, logind, seconds):
    """A terminate from the console: no metadata notice, only a power-off."""
    for name in NEEDED_BY_HOOKS[:-1]:
        hooked.unit(name)
    hooked.unit("link.service", "[Unit]", "Wants=network.target", "Before=network.target", "[Service]")
    hooked.hook("drain", f'sleep {seconds}; record drain "$LASTCALL_NOTICE"')
    hooked.boot(*NEEDED_BY_HOOKS)
    wait_for(lambda: holds_delay_lock(hooked))
    if not logind:
        hooked.systemctl("mask", "--now", "systemd-logind.service")
    hooked.container.poweroff()

    record = [line for line in hooked.record() if not line.startswith("start ")]
    assert "notice shutdown" in record[:4]
    assert [line for line in record[:4] if line != "notice shutdown"] == [
        "pre-drain shutdown", "drain shutdown", "post-drain shutdown"]
    assert sorted(record[4:]) == sorted(f"stop {unit}" for unit in NEEDED_BY_HOOKS)


def test_a_drop_in_keeps_another_service_up_for_the_hooks(host):
    host.unit("trainer.service")
    host.container.write("/etc/systemd/system/lastcall-shutdown.service.d/trainer.conf",
                         "[Unit]\nAfter=trainer.service\n")
    host.hook("drain", "sleep 1; record saved")
    host.boot("trainer.service").systemctl("mask", "--now", "systemd-logind.service")
    host.container.poweroff()
    assert host.record() == ["start trainer.service", "saved", "stop trainer.service"]


def test_a_nofail_mount_outlasts_the_hooks(host):
    host.container.write("/etc/fstab", "tmpfs /data tmpfs nofail 0 0\n")
    host.hook("drain", "sleep 1; mountpoint -q /data && record mounted")
    host.boot().systemctl("mask", "--now", "systemd-logind.service")
    host.container.poweroff()
    assert host.record() == ["mounted"]


def test_hooks_are_promised_three_minutes_at_most(host):
    """EKS raises logind's delay to 150 s, and the shutdown unit adds 120."""
    host.container.write("/etc/systemd/logind.conf.d/eks.conf", "[Login]\nInhibitDelayMaxSec=150\n")
    host.hook("drain", 'record "$LASTCALL_SECONDS_LEFT"')
    host.boot()
    wait_for(lambda: holds_delay_lock(host))
    host.container.poweroff()
    assert 150 < int(host.record()[0]) <= 180


def test_a_host_whose_shutdown_would_not_wait_is_not_protected(hooked):
    def reasons():
        status = json.loads(hooked.lastcall("status", "--json"))
        return [gap["reason"] for gap in status["protection"]["gaps"]]

    hooked.configure("autoscaling.lifecycle_hooks = []")
    hooked.container.boot().run("systemctl mask --now systemd-logind.service")
    hooked.systemctl("start", "lastcall")
    wait_for(lambda: hooked.state("lastcall-shutdown.service") == "active" and not reasons())
    hooked.systemctl("stop", "lastcall-shutdown")
    assert reasons() == ["shutdown"]


def test_a_hook_that_hangs_is_ended_within_the_time_that_the_unit_gives(hooked):
    """A drop-in shortens that time. Post-drain hooks still get their turn."""
    hooked.container.write("/etc/systemd/system/lastcall-shutdown.service.d/short.conf",
                           "[Service]\nTimeoutStopSec=8\n")
    hooked.hook("drain", 'record "$LASTCALL_SECONDS_LEFT"; exec sleep 1000')
    hooked.boot()
    wait_for(lambda: holds_delay_lock(hooked))
    hooked.container.poweroff()
    [seconds_left] = [int(line) for line in hooked.record() if line.isdigit()]
    assert 5 < seconds_left < 5 + 8 and hooked.record()[-1] == "post-drain shutdown"


def test_hooks_can_tell_a_reboot_from_a_power_off_and_resume_runs_at_the_next_boot(host):
    host.hook("drain", 'record "$LASTCALL_NOTICE" "$LASTCALL_DETAIL"')
    host.hook("resume", "record resume")
    host.boot().container.reboot()
    host.wait_record("resume")
    host.wait_phase("watching")
    host.container.poweroff()
    assert host.record() == ["shutdown reboot", "resume", "shutdown poweroff"]


@pytest.mark.parametrize("command", ["restart lastcall", "stop lastcall", "stop lastcall-shutdown"])
def test_stopping_our_own_units_is_no_shutdown(hooked, command):
    hooked.boot()
    hooked.systemctl(*command.split())
    hooked.systemctl("start", "lastcall")
    wait_for(lambda: hooked.state("lastcall-shutdown.service") == "active")
    holds(lambda: not hooked.record(), 1)

    hooked.container.poweroff()
    assert "post-drain shutdown" in hooked.record()


def test_after_a_finished_drain_a_shutdown_is_not_delayed(cloud, hooked):
    """A hook that ran now would never end."""
    hooked.boot()
    cloud.imds.spot()
    hooked.wait_phase("drained")
    hooked.wait_record("notice spot")
    before = hooked.record()
    for stage in STAGES:
        hooked.hook(stage, "exec sleep 1000" if stage == "notice" else "record again; exec sleep 1000")

    hooked.container.poweroff(wait=False)
    hooked.container.wait_until_off(timeout=30)
    assert hooked.record() == before
    assert "inhibitor timeout is reached" not in hooked.container.journal()


def test_a_shutdown_in_mid_drain_waits_for_the_drain(cloud, hooked):
    hooked.hook("drain", "record begun; until [ -e /run/go ]; do sleep 0.1; done; record ended")
    hooked.boot()
    cloud.imds.spot()
    hooked.wait_record("begun")
    hooked.container.poweroff(wait=False)
    hooked.wait_record("notice shutdown")
    hooked.container.run("touch /run/go", check=False)
    hooked.container.wait_until_off()
    assert hooked.record()[-2:] == ["ended", "post-drain spot"] and hooked.record().count("begun") == 1


def test_the_delay_lock_is_taken_again_after_the_bus_restarts(host):
    host.boot()
    wait_for(lambda: holds_delay_lock(host))
    host.hook("drain")
    host.systemctl("restart", "dbus.service")
    host.systemctl("restart", "systemd-logind.service")
    wait_for(lambda: holds_delay_lock(host))
    host.container.poweroff()
    assert host.record() == ["drain shutdown"]
    assert "inhibitor timeout is reached" not in host.container.journal()


def announce_shutdown(host):
    """As the shutdown unit does."""
    host.container.run(["curl", "-sf", "--unix-socket", "/var/lib/lastcall/control.sock",
                        "http://lastcall/shutdown", "-d", '{"detail": "reboot", "within_ms": 100000}'])


def test_a_shutdown_notice_ends_where_the_system_runs_again_under_the_same_boot_id(cloud, hooked):
    """As after `systemctl soft-reboot`."""
    announce_shutdown(hooked.boot())
    hooked.wait_phase("drained")
    hooked.systemctl("restart", "lastcall")
    hooked.wait_record("resume shutdown")
    cloud.imds.spot()
    hooked.wait_record("drain spot")


def test_a_shutdown_signal_from_another_user_than_logind_is_not_believed(hooked):
    hooked.boot()
    wait_for(lambda: holds_delay_lock(hooked))
    pid = hooked.container.show("lastcall", "MainPID")
    peers = hooked.container.output("busctl list --unique --no-legend").splitlines()
    [name] = [line.split()[0] for line in peers if line.split()[1] == pid]
    for destination in ([f"--dest={name}"], []):
        hooked.container.run(["setpriv", "--reuid=65534", "dbus-send", "--system", "--type=signal",
                              *destination, "/org/freedesktop/login1",
                              "org.freedesktop.login1.Manager.PrepareForShutdown", "boolean:true"])
    holds(lambda: not hooked.record(), 2)
    hooked.container.poweroff()
    assert "drain shutdown" in hooked.record()


def test_a_notice_does_not_wait_for_a_systemd_that_is_reloading(hooked):
    """The agent is paused until the reload has begun, so that it hears logind only then."""
    container = hooked.container
    container.write("/etc/systemd/logind.conf.d/long.conf", "[Login]\nInhibitDelayMaxSec=60\n")
    hooked.boot()
    wait_for(lambda: holds_delay_lock(hooked))
    pid = container.show("lastcall", "MainPID")
    container.write("/etc/systemd/system-generators/slow",
                    "#!/bin/sh\necho reloading >/run/reloading\n"
                    "until [ -e /run/go ]; do sleep 0.1; done\n", 0o755)
    container.run(f"kill -STOP {pid}")
    container.poweroff(wait=False)
    container.run("systemctl daemon-reload >/dev/null 2>&1 &")
    wait_for(lambda: container.read("/run/reloading"))
    container.run(f"kill -CONT {pid}")
    try:
        wait_for(lambda: "notice shutdown" in hooked.record(), timeout=10)
    finally:
        container.run("touch /run/go", check=False)
    container.wait_until_off()
    assert "post-drain shutdown" in hooked.record()
