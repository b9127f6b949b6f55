"""Draining containers, with a real dockerd and a real Podman."""
import json

import pytest

from harness.container_host import work
from harness.doctor import commands
from harness.engines import IMAGE, RealEngine
from harness.tools import require_tool
from harness.waiting import holds, wait_for

pytest_plugins = "harness.engines"


def service(name, depends_on=""):
    """The labels that Compose gives a container."""
    labels = {"project": "shop", "service": name, "depends_on": depends_on}
    return [f"--label=com.docker.compose.{key}={value}" for key, value in labels.items()]


def test_on_a_spot_notice_each_container_gets_its_own_signal_and_its_whole_grace(cloud, host, each_engine):
    engine = each_engine.boot()
    engine.run("web", stop_takes=2)
    engine.run("slow", "--stop-signal=SIGUSR1", "--stop-timeout=20", signal="USR1", stop_takes=12)
    engine.run("shipper", "--label=lastcall.ignore=true")
    host.hook("post-drain", f"{engine.program} ps --format '{{{{.Names}}}}' | xargs record")
    deadline = cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.names("down") == ["web", "slow"] and host.wait_event("slow", "down") < deadline
    assert sorted(host.names("signal")) == ["slow", "web"]
    assert host.record() == ["shipper"]


def test_a_container_that_ignores_its_signal_is_killed_in_time_and_named(cloud, host, each_engine):
    engine = each_engine.boot()
    engine.run("deaf", "--stop-timeout=600", stop_takes=None)
    engine.run("batch", "--label=lastcall.let-finish=true", "--stop-timeout=3", stop_takes=1)
    deadline = cloud.imds.spot(24)
    assert host.wait_phase("drained")["outcome"] == "forced"
    assert cloud.now() < deadline and engine.running() == []
    assert "killed by the engine" in host.problems()["container deaf"]["cause"]
    assert "before it had finished" in host.problems()["container batch"]["cause"]
    assert deadline - 12 <= host.wait_event("batch", "signal") <= host.wait_event("batch", "down") < deadline


def test_a_resume_brings_back_all_that_was_stopped_and_nothing_else(host, each_engine):
    engine = each_engine.boot()
    engine.run("plain")
    engine.run("always", "--restart=always")
    engine.run("once", "--rm")
    engine.run("parked")
    engine("stop", "parked")
    assert "--rm: once" in host.lastcall("drain", "--dry-run")

    host.lastcall("drain")
    holds(lambda: engine.running() == [], 2)
    host.systemctl("restart", "lastcall.service")
    host.lastcall("resume")
    host.wait_phase("watching")
    assert engine.running() == ["always", "plain"]
    assert "container once: it cannot be started again" in host.container.journal("-u", "lastcall")


def test_compose_services_stop_in_the_reverse_of_depends_on_and_start_in_order(host, docker):
    """`web` needs `db` only through a migration that has exited."""
    docker.boot()
    healthy = ["--health-cmd=true", "--health-interval=2s", "-v", "/bin/busybox:/bin/sh:ro"]
    docker.run("db", *service("db"), *healthy)
    docker.run("migrate", *service("migrate", "db:service_healthy:false"))
    docker("stop", "migrate")
    docker.run("web", *service("web", "migrate:service_completed_successfully:false"), stop_takes=2)
    plan = json.loads(host.lastcall("drain", "--dry-run", "--json"))
    assert [item["name"] for item in plan["items"]] == ["container web", "container db"]

    before = len(host.events())
    host.lastcall("drain")
    host.lastcall("resume")
    healthy_from = host.wait_event("db", "up", 2) + 1
    assert host.wait_event("web", "up", 2) >= healthy_from
    assert [event[:2] for event in host.events()[before:]] == [
        ("web", "signal"), ("web", "down"), ("db", "signal"), ("db", "down"), ("db", "up"), ("web", "up")]


@pytest.mark.full
def test_the_order_is_read_from_a_real_compose_project(host, docker):
    compose = require_tool("compose", "bin/docker-compose")
    host.container.nspawn_options.append(f"--bind-ro={compose}")
    services = {name: {"image": IMAGE, "network_mode": "none", "volumes": ["/var/log:/var/log"],
                       "command": ["/bin/busybox", "sh", "-c", work(name, 1).replace("$", "$$")],
                       "depends_on": depends_on, "stop_grace_period": "25s"}
                for name, depends_on in {"web": ["api", "db"], "api": ["db"], "db": []}.items()}
    host.container.write("/root/shop/compose.yaml", json.dumps({"services": services}))
    docker.boot()
    host.container.run([compose, "-f", "/root/shop/compose.yaml", "up", "-d"])
    wait_for(lambda: len(host.names("up")) == 3)
    plan = json.loads(host.lastcall("drain", "--dry-run", "--json"))
    assert {item["grace"] for item in plan["items"]} == {25}
    host.lastcall("drain")
    assert [event[:2] for event in host.events()[3:]] == [
        (name, what) for name in ("web", "api", "db") for what in ("signal", "down")]


def test_containers_serve_until_the_host_has_left_its_load_balancer(cloud, host, docker):
    cloud.elb.add_target_group("web", delay=4)
    docker.boot().run("web")
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert host.wait_event("web", "signal") >= int(cloud.calls("DeregisterTargets")[0].time) + 4


def test_a_container_that_starts_after_the_notice_is_stopped_too(cloud, host, docker):
    docker.boot()
    cloud.imds.spot()
    host.wait_phase("drained")
    docker.run("late")
    host.wait_event("late", "down")


def test_containers_of_schedulers_are_left_to_them(host, docker):
    docker.boot()
    labels = ["com.amazonaws.ecs.task-arn", "io.kubernetes.pod.uid", "com.hashicorp.nomad.alloc_id"]
    for index, label in enumerate(labels):
        docker.run(f"theirs{index}", f"--label={label}=1")
    docker.run("ecs-agent")
    host.lastcall("drain")
    assert host.status()["outcome"] == "clean" and len(docker.running()) == 4


def test_an_agent_in_a_container_does_not_stop_itself(cloud, host, docker):
    docker.boot().run("web")
    host.systemctl("stop", "lastcall.service")
    mounts = [f"-v={path}:{path}" for path in ("/usr", "/lib", "/lib64", "/run/docker.sock", "/run/lastcall")]
    docker("run", "-d", "--name=agent", "--network=host", "--env-file=/etc/lastcall/environment", *mounts,
           IMAGE, "/usr/bin/lastcall", "run", "--set", "docker.enabled=true")
    cloud.imds.spot()
    assert host.wait_phase("drained")["outcome"] == "clean"
    assert docker.running() == ["agent"]


def test_an_engine_that_hangs_is_named_and_its_containers_are_stopped_once_it_answers(cloud, host, docker):
    docker.boot().run("web")
    host.hook("drain")
    host.signal("docker.service", "STOP")
    cloud.imds.spot()
    host.wait_record("drain spot")
    wait_for(lambda: "docker" in host.waiting())
    host.signal("docker.service", "CONT")
    assert host.wait_phase("drained")["outcome"] == "clean" and host.names("down") == ["web"]


def test_an_engine_that_restarts_in_mid_drain_has_its_containers_stopped_again(cloud, host, docker):
    """It starts one again by its restart policy. The other outlives it, and the stop request dies with it."""
    docker.settings["live-restore"] = True
    docker.boot().run("deaf", "--stop-timeout=6", stop_takes=None)
    docker.run("always", "--restart=always")
    cloud.imds.spot()
    host.wait_event("deaf", "signal"), host.wait_event("always", "down")
    wait_for(lambda: host.waiting() == ["container deaf"])
    host.signal("docker.service", "KILL")
    host.wait_event("deaf", "signal", 2)
    assert host.wait_phase("drained")["outcome"] == "forced"
    wait_for(lambda: docker.running() == [])


@pytest.mark.full
def test_a_stop_that_dies_with_podmans_service_is_sent_again(cloud, host):
    podman = RealEngine(host, "podman").boot()
    podman.run("deaf", "--stop-timeout=4", stop_takes=None)
    cloud.imds.spot()
    host.wait_event("deaf", "signal")
    host.signal("podman.service", "KILL")
    assert host.wait_phase("drained")["outcome"] == "forced"
    assert podman("inspect", "--format={{.State.Status}}", "deaf") == "exited"


@pytest.mark.full
def test_the_infra_container_of_a_podman_pod_is_left_running(host):
    podman = RealEngine(host, "podman").boot()
    podman("pod", "create", "--name=shop", "--network=host", "--infra-name=net")
    podman.run("web", "--pod=shop")
    host.lastcall("drain")
    assert podman.running() == ["net"]
    host.lastcall("resume")
    host.wait_event("web", "up", 2)


def test_an_agent_that_is_killed_in_mid_stop_still_waits_and_then_resumes(host, each_engine):
    engine = each_engine.boot()
    engine.run("slow", "--stop-timeout=30", stop_takes="0; until [ -e /var/log/go ]; do sleep 1; done")
    host.begin_drain()
    host.wait_event("slow", "signal")
    host.signal("lastcall.service", "KILL")
    wait_for(lambda: host.container.show("lastcall.service", "NRestarts") == "1")
    holds(lambda: host.status()["phase"] == "draining", 3)
    host.container.run("touch /var/log/go")
    assert host.wait_phase("drained")["outcome"] == "clean"
    host.lastcall("resume")
    host.wait_event("slow", "up", 2)


def test_doctor_suggests_the_setting_and_its_fix_works(host, docker):
    docker.boot("")
    assert host.doctor()["docker"]["level"] == "ok"
    docker.run("web")
    check = host.doctor()["docker"]
    assert check["level"] == "warn" and "container web" in check["message"]
    host.container.run("\n".join(["set -e", *commands(check["fix"])]), env=host.env)
    assert host.doctor()["docker"]["message"] == "container web would be stopped"
    assert "/run/docker.sock" in host.lastcall("status")


def test_a_power_off_drains_containers_while_the_engine_is_up(host, docker):
    docker.boot('docker.enabled = true\nshutdown.action = "drain"').run("web", stop_takes=7)
    host.hook("post-drain", "docker ps -a --format '{{.Names}} {{.State}}' | xargs record")
    host.container.poweroff()
    assert host.record() == ["web exited"]


@pytest.mark.parametrize("role", ["full", "stock"])
def test_an_ecs_task_that_gets_no_signal_has_its_container_stopped_in_time(cloud, host, docker, role):
    ecs = cloud.add_ecs()
    cloud.api.allowed = {"ecs:UpdateContainerInstancesState"} if role == "stock" else None
    docker.boot(f'ecs.agent_endpoint = "{ecs.url}"\necs.stop_timeout = "6s"')
    id = docker.run("web", "--label=com.amazonaws.ecs.task-arn=web", stop_takes=4)
    task = ecs.add_task("web", deregistration_delay=300, containers={id: lambda: host.events("web", "down")})
    deadline = cloud.imds.spot(36)
    assert host.wait_phase("drained")["outcome"] == "forced"
    assert task.requested and not task.told
    assert deadline - 19 <= host.wait_event("web", "signal") <= deadline - 9 - 4
    assert ("DEACTIVATING" in host.problems()["task web"]["cause"]) == (role == "full")
