"""systemd.units, under a real systemd."""
import json

import pytest

from harness.container_host import SLOW_STOP
from harness.waiting import holds, wait_for

pytest_plugins = "harness.container_host"


def test_units_are_stopped_and_only_those_are_started_again(host):
    """A pattern matches two running units and an idle one. The agent restarts between drain and undo."""
    for name in ("runner@.service", "web.service", "idle.service", "bystander.service"):
        host.unit(name)
    host.configure('systemd.units = ["runner@*.service", "web.service", "idle.service"]')
    ours = ["runner@1.service", "runner@2.service", "web.service"]
    host.boot(*ours, "bystander.service")
    host.systemctl("enable", "runner@3.service")

    host.lastcall("drain")
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert [host.state(unit) for unit in ours] == ["inactive"] * 3
    host.systemctl("restart", "lastcall.service")
    host.lastcall("resume")
    host.wait_phase("watching")
    wait_for(lambda: [host.state(unit) for unit in ours] == ["active"] * 3)
    assert sorted(host.record()) == sorted(["start bystander.service"] + [
        f"{what} {unit}" for unit in ours for what in ("start", "stop", "start")])


def test_the_stop_jobs_result_is_awaited(cloud, host):
    host.unit("slow.service", SLOW_STOP, "TimeoutStopSec=1h")
    host.configure('systemd.units = ["slow.service"]')
    cloud.group.add_hook(timeout=6)
    host.boot("slow.service")
    cloud.group.scale_in()

    wait_for(lambda: host.state("slow.service") == "deactivating")
    wait_for(lambda: cloud.instance.action().heartbeats)
    wait_for(lambda: host.waiting() == ["unit slow.service"])
    assert not cloud.instance.action().result
    host.container.run("touch /run/go")
    assert cloud.instance.wait_result() == "CONTINUE"
    assert host.state("slow.service") == "inactive" and host.status()["outcome"] == "clean"


def test_a_unit_that_hangs_is_named_and_never_killed_and_delays_nothing(cloud, host):
    host.unit("hung.service", SLOW_STOP, "TimeoutStopSec=1h")
    host.unit("web.service")
    host.hook("post-drain")
    host.configure('systemd.units = ["hung.service", "web.service"]\nscale_in.timeout = "12s"')
    cloud.group.add_hook(timeout=6)
    host.boot("hung.service", "web.service")
    cloud.group.scale_in()

    assert cloud.instance.wait_result() == "CONTINUE"
    status = host.status()
    assert status["outcome"] == "incomplete"
    assert [(problem["name"], problem["effect"]) for problem in status["problems"]] == [
        ("unit hung.service", "remained")]
    assert host.record()[-2:] == ["stop web.service", "post-drain scale-in"]
    assert host.state("hung.service") == "deactivating" and len(cloud.instance.action().heartbeats) >= 2


def test_a_units_grace_is_its_stop_timeout(host):
    host.unit("web.service", "TimeoutStopSec=45")
    host.configure('systemd.units = ["web.service"]')
    [item] = json.loads(host.boot("web.service").lastcall("drain", "--dry-run", "--json"))["items"]
    assert (item["name"], item["grace"]) == ("unit web.service", 45)
    assert host.state("web.service") == "active"


def test_a_unit_that_systemd_kills_at_its_timeout_did_not_leave_cleanly(host):
    """Its stop job's result is "done" all the same."""
    host.unit("hung.service", SLOW_STOP, "TimeoutStopSec=1")
    host.configure('systemd.units = ["hung.service"]')
    status = json.loads(host.boot("hung.service").lastcall("drain", "--json"))
    assert status["outcome"] == "forced" and status["problems"][0]["name"] == "unit hung.service"


def test_a_unit_that_does_not_exist_holds_up_nothing(host):
    host.unit("web.service")
    host.configure('systemd.units = ["misspelt.service", "none@*.service", "web.service"]')
    host.boot("web.service").lastcall("drain")
    host.wait_phase("drained")
    assert host.state("web.service") == "inactive"


def test_a_unit_serves_until_the_load_balancer_has_let_go(cloud, host):
    targets = cloud.elb.add_target_group(delay=300)
    host.unit("web.service")
    host.configure('systemd.units = ["web.service"]')
    host.boot("web.service").begin_drain()

    wait_for(lambda: targets.ports(cloud.instance.id, "draining"))
    holds(lambda: host.state("web.service") == "active", 2)
    targets.finish_draining()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.state("web.service") == "inactive"


def test_a_unit_is_stopped_in_time_though_the_load_balancer_never_lets_go(cloud, host):
    cloud.elb.add_target_group(delay=300)
    host.unit("web.service", "TimeoutStopSec=2")
    host.configure('systemd.units = ["web.service"]')
    host.boot("web.service")
    cloud.imds.spot(16)
    assert host.wait_phase("drained")["outcome"] != "incomplete"
    assert host.state("web.service") == "inactive"


@pytest.mark.parametrize("when", ["at rest", "in mid-stop"])
def test_a_lost_bus_is_reconnected(host, when):
    """In mid-stop the job ends while the bus is away, so its signal is never heard."""
    host.unit("slow.service", SLOW_STOP)
    host.configure('systemd.units = ["slow.service"]')
    host.boot("slow.service")
    if when == "in mid-stop":
        host.begin_drain()
        wait_for(lambda: host.state("slow.service") == "deactivating")

    host.container.run("systemctl stop dbus.socket dbus.service && touch /run/go")
    wait_for(lambda: host.state("slow.service") != "deactivating")
    host.systemctl("start", "dbus.socket", "dbus.service")
    if when == "at rest":
        host.lastcall("drain")
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.state("slow.service") == "inactive" and host.container.show("lastcall", "NRestarts") == "0"


def test_a_unit_that_is_killed_while_the_agent_cannot_hear_of_it_did_not_leave_cleanly(host):
    host.unit("hung.service", SLOW_STOP, "TimeoutStopSec=4")
    host.configure('systemd.units = ["hung.service"]')
    host.boot("hung.service").begin_drain()
    wait_for(lambda: host.state("hung.service") == "deactivating" and "unit hung.service" in host.waiting())
    host.container.run("systemctl stop dbus.socket dbus.service")
    wait_for(lambda: host.state("hung.service") == "failed")
    host.systemctl("start", "dbus.socket", "dbus.service")
    assert host.wait_phase("drained")["outcome"] == "forced"


def test_a_units_grace_is_read_at_the_drain_and_not_at_an_earlier_dry_run(host):
    def planned_grace():
        return json.loads(host.lastcall("drain", "--dry-run", "--json"))["items"][0]["grace"]
    host.unit("web.service", "TimeoutStopSec=45")
    host.configure('systemd.units = ["web.service"]')
    host.boot("web.service")
    assert planned_grace() == 45
    host.unit("web.service", "TimeoutStopSec=100")
    host.systemctl("daemon-reload")
    assert planned_grace() == 100
