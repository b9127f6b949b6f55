"""Targets, dependents and triggers of the units that a drain stops, under a real systemd."""
import json

import pytest

from harness.container_host import SLOW_STOP
from harness.waiting import holds, wait_for

pytest_plugins = "harness.container_host"


def with_unit_section(*lines):
    return ["[Unit]", *lines, "[Service]"]


def add(host, name, text):
    host.container.write(f"/etc/systemd/system/{name}", text + "\n[Install]\nWantedBy=multi-user.target\n")


@pytest.mark.parametrize("restart", [False, True], ids=["straight", "the agent restarts"])
def test_the_members_of_a_target_are_waited_for_and_started_again(host, restart):
    add(host, "workers.target", "[Unit]\nWants=worker@1.service")
    host.unit("worker@.service", *with_unit_section("PartOf=workers.target"), SLOW_STOP)
    host.configure('systemd.units = ["workers.target"]')
    workers = ["worker@1.service", "worker@2.service"]  # Starting the target does not start the second.
    host.boot("workers.target", "worker@2.service").begin_drain()

    wait_for(lambda: host.state("workers.target") == "inactive")
    if restart:
        host.systemctl("restart", "lastcall")
    wait_for(lambda: host.waiting() == [f"unit {name}" for name in workers])
    holds(lambda: host.status()["phase"] == "draining", 1)
    host.container.run("touch /run/go")
    assert host.wait_phase("drained")["outcome"] == "clean"

    host.lastcall("resume")
    host.wait_phase("watching")
    assert [host.state(unit) for unit in ("workers.target", *workers)] == ["active"] * 3


@pytest.mark.parametrize("dependency", ["Requires", "BindsTo", "Requisite"])
def test_a_dependent_is_active_again_before_traffic_returns(cloud, host, dependency):
    targets = cloud.elb.add_target_group()
    host.unit("engine.service")
    host.unit("app.service", *with_unit_section(f"{dependency}=engine.service", "After=engine.service"),
              "ExecStartPre=sh -c 'while [ -e /run/hold ]; do sleep 0.1; done'")
    host.unit("idle.service", *with_unit_section("Requires=engine.service"))
    host.configure('systemd.units = ["engine.service"]')
    host.boot("engine.service").systemctl("start", "app.service")
    plan = json.loads(host.lastcall("drain", "--dry-run", "--json"))
    assert [item["name"] for item in plan["items"]][1:] == ["unit app.service", "unit engine.service"]

    host.lastcall("drain")
    assert host.record()[-2:] == ["stop app.service", "stop engine.service"]
    host.container.run("touch /run/hold; lastcall resume >/dev/null 2>&1 &", env=host.env)
    wait_for(lambda: host.state("app.service") == "activating")
    holds(lambda: not targets.ports(cloud.instance.id), 2)
    host.container.run("rm /run/hold")
    wait_for(lambda: targets.ports(cloud.instance.id))
    assert [host.state(unit) for unit in ("app.service", "idle.service")] == ["active", "inactive"]


@pytest.mark.parametrize("way_out", ["rm /run/broken; systemctl start app", "systemctl mask --runtime app"])
def test_a_failed_start_is_reported_and_keeps_traffic_away(cloud, host, way_out):
    targets = cloud.elb.add_target_group()
    host.container.write("/usr/lib/systemd/system/app.service",
                         "[Service]\nExecStartPre=test ! -e /run/broken\nExecStart=sleep infinity\n")
    host.configure('systemd.units = ["app.service"]')
    host.boot().systemctl("start", "app")
    host.lastcall("drain")
    host.container.run("touch /run/broken; lastcall resume >/dev/null 2>&1 &", env=host.env)

    status = wait_for(lambda: (now := host.status())["warnings"] and now)
    assert status["phase"] == "resuming" and "app.service did not start" in status["warnings"][0]
    assert [problem["name"] for problem in status["last_episode"]["problems"]] == ["unit app.service"]
    assert not targets.ports(cloud.instance.id)
    host.container.run(way_out)
    host.wait_phase("watching")
    assert targets.ports(cloud.instance.id) == [80]


@pytest.mark.parametrize("kind, settings, trigger", [
    ("socket", "[Socket]\nListenStream=/run/app.sock", "curl -m 1 --unix-socket /run/app.sock http://app/"),
    ("timer", "[Timer]\nOnActiveSec=0\nOnUnitInactiveSec=0.2\nAccuracySec=1ms", "true"),
    ("path", "[Path]\nPathExists=/run/work", "touch /run/work")])
def test_a_trigger_is_stopped_too_and_restored(host, kind, settings, trigger):
    host.unit("app.service")
    add(host, f"app.{kind}", settings)
    host.configure('systemd.units = ["app.service"]')
    host.boot(f"app.{kind}").container.run(trigger, check=False)
    wait_for(lambda: host.state("app.service") == "active")

    assert json.loads(host.lastcall("drain", "--json"))["outcome"] == "clean"
    host.container.run(trigger, check=False)
    holds(lambda: host.record() == ["start app.service", "stop app.service"], 2)
    assert host.state(f"app.{kind}") == "inactive"
    host.lastcall("resume")
    host.wait_phase("watching")
    assert [host.state(unit) for unit in ("app.service", f"app.{kind}")] == ["active"] * 2


def test_the_socket_of_an_idle_service_is_stopped_and_the_service_stays_idle(host):
    host.unit("app.service")
    add(host, "app.socket", "[Socket]\nListenStream=/run/app.sock")
    host.configure('systemd.units = ["app.service"]')
    host.boot("app.socket").lastcall("drain")
    assert host.state("app.socket") == "inactive"
    host.lastcall("resume")
    host.wait_phase("watching")
    assert (host.state("app.socket"), host.record()) == ("active", [])


def test_a_job_that_runs_once_does_not_hold_up_the_resume(host):
    add(host, "backup.service", "[Service]\nType=oneshot\nExecStart=sleep infinity")
    host.configure('systemd.units = ["backup.service"]')
    host.boot().systemctl("start", "--no-block", "backup.service")
    host.lastcall("drain")
    host.lastcall("resume")
    host.wait_phase("watching")
    assert host.state("backup.service") == "activating"


def test_a_unit_that_would_take_the_agent_with_it_is_left_running_and_named(host):
    host.unit("engine.service")
    host.container.write("/etc/systemd/system/lastcall.service.d/needs.conf",
                         "[Unit]\nRequires=engine.service\n")
    host.configure('systemd.units = ["engine.service"]')
    assert host.boot().doctor()["units"]["level"] == "fail"
    status = json.loads(host.container.output("lastcall drain --json", env=host.env, check=False))
    assert status["outcome"] == "incomplete" and "lastcall.service" in status["problems"][0]["cause"]
    assert host.state("engine.service") == "active"


def test_stop_first_waits_for_neither_load_balancers_nor_hooks_and_the_plan_says_so(cloud, host):
    cloud.elb.add_target_group(delay=300)
    host.unit("runner.service")
    host.unit("web.service")
    host.hook("pre-drain", "until [ -e /run/go ]; do sleep 0.1; done")
    host.configure('systemd.stop_first = ["runner.service"]\nsystemd.units = ["*eb.service", "runner"]')
    host.boot("runner.service", "web.service")
    plan = json.loads(host.lastcall("drain", "--dry-run", "--within", "2m", "--json"))
    assert {item["name"]: (item["ask_at"], item["ask_by"]) for item in plan["items"]} == {
        "target web:80": (None, None), "unit runner.service": (0, 0), "unit web.service": (60, 60)}

    cloud.imds.spot()
    wait_for(lambda: host.state("runner.service") == "inactive")
    wait_for(lambda: "hook pre-drain/10-test" in host.waiting())
    assert host.state("web.service") == "active"


def test_a_member_behind_an_inactive_target_is_stopped_too(host):
    host.unit("engine.service")
    add(host, "apps.target", "[Unit]\nRequires=engine.service")
    host.unit("worker.service", *with_unit_section("PartOf=apps.target"))
    host.configure('systemd.units = ["engine.service"]')
    host.boot("engine.service", "worker.service")
    assert json.loads(host.lastcall("drain", "--json"))["outcome"] == "clean"
    assert host.state("worker.service") == "inactive"


@pytest.mark.parametrize("case", ["still stopping", "started by hand"])
def test_a_resume_ends_though_the_service_of_a_socket_is_running(host, case):
    host.unit("app.service", SLOW_STOP)
    add(host, "app.socket", "[Socket]\nListenStream=/run/app.sock")
    host.configure('systemd.units = ["app.service"]')
    host.boot("app.socket", "app.service").begin_drain()
    wait_for(lambda: host.state("app.service") == "deactivating")
    if case == "started by hand":  # A running agent would stop it again.
        host.configure('systemd.units = ["app.service"]\nagent.observe_only = true')
        host.container.run("systemctl stop lastcall; touch /run/go; systemctl start app")
        host.systemctl("start", "lastcall")
    else:
        host.container.run("lastcall resume >/dev/null 2>&1 &", env=host.env)
        host.wait_phase("resuming")
        host.container.run("touch /run/go")
    host.wait_phase("watching")
    assert host.state("app.service") == "active"
    assert host.state("app.socket") == "active" or case == "started by hand"


def test_one_misspelt_unit_among_several_is_named(host):
    host.unit("web.service")
    host.configure('systemd.units = ["web", "wroker"]')
    host.boot("web.service")
    assert "no running unit matches wroker" in host.container.output("lastcall doctor", check=False)
    status = json.loads(host.lastcall("status", "--json"))
    assert status["protection"]["workloads"]["systemd"] == "web.service"
