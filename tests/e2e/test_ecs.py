"""Draining an ECS container instance."""
import time

import pytest

from harness.doctor import examine
from harness.imds import TARGET_STATE
from harness.waiting import holds

UPDATE, DESCRIBE, STOP = "ecs:UpdateContainerInstancesState", "ecs:DescribeContainerInstances", "ecs:StopTask"


@pytest.fixture
def ecs(agent, cloud):
    ecs = cloud.add_ecs()
    agent.configure({"ecs.agent_endpoint": ecs.url, "ecs.stop_timeout": "2s"})
    return ecs


def test_a_spot_notice_drains_the_instance_and_waits_for_its_tasks(agent, cloud, ecs):
    tasks = [ecs.add_task("a", stop_takes=0.2), ecs.add_task("b", stop_takes=1.5)]
    last = agent.hook("post-drain")
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert [call.params["status"] for call in cloud.calls(UPDATE)] == ["DRAINING"]
    assert last.wait().started > max(task.told + task.stop_takes for task in tasks)
    assert not cloud.calls(STOP)


def test_on_a_spot_notice_draining_waits_for_nothing(agent, cloud, ecs):
    """Hooks block, as do the local agent and the describe call. The container instance is already known."""
    agent.hook("notice", blocking=True)
    agent.hook("pre-drain", blocking=True)
    agent.start().wait_for(lambda: ecs.requests)
    agent.wait_polls()
    ecs.faults.set("*", "slow")
    cloud.api.faults.set(DESCRIBE, "slow")
    cloud.imds.spot()
    agent.wait_for(lambda: ecs.status == "DRAINING")
    assert cloud.calls("ecs")[0].action == UPDATE


def test_tasks_that_stay_are_stopped_in_time_for_their_grace(agent, cloud, ecs):
    """DRAINING is accepted, but one task has nowhere to go and another is standalone."""
    ecs.add_task("moves")
    staying = [ecs.add_task(name, leaves=False) for name in ("no-room", "standalone")]
    agent.start()
    deadline = cloud.imds.spot(13)
    agent.wait_status(phase="drained", outcome="forced")

    assert all(deadline - 7 < task.told < deadline - 2 for task in staying)
    assert len(cloud.calls(STOP)) == 2
    assert {name: problem["effect"] for name, problem in agent.problems().items()} == {
        "task no-room": "forced", "task standalone": "forced"}


def test_a_task_is_gone_only_once_it_has_stopped(agent, cloud, ecs):
    """Its desired status is STOPPED and the running count is 0, but it is still shutting down."""
    cloud.group.add_hook()
    ecs.add_task("long-gone").finish()
    task = ecs.add_task("slow", stop_takes=3600)
    cloud.group.scale_in()
    agent.start().wait_for(lambda: task.told and agent.waiting() == ["task slow"])
    holds(lambda: not cloud.instance.action().result, 2)
    task.finish()
    agent.wait_status(phase="released", outcome="clean")


def test_a_throttled_cluster_is_drained_without_listing_it(agent, cloud, ecs):
    """Every other call is throttled."""
    cloud.api.throttle(UPDATE, DESCRIBE, STOP, every=2)
    task = ecs.add_task("standalone", leaves=False, stop_takes=0)
    cloud.imds.spot(12)
    agent.start().wait_status(phase="drained", outcome="forced")
    assert ecs.status == "DRAINING" and task.stopped
    assert {call.action for call in cloud.calls("ecs")} <= {UPDATE, DESCRIBE, STOP, "ecs:DescribeTasks"}
    assert len(cloud.calls("ecs")) <= 8


def test_a_failure_inside_a_200_is_tried_again(agent, cloud, ecs):
    ecs.failures = 2
    ecs.add_task("a")
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert (ecs.status, len(cloud.calls(UPDATE))) == ("DRAINING", 3)


def test_a_task_that_lands_late_is_waited_for(agent, cloud, ecs):
    first = ecs.add_task("first", stop_takes=3600)
    cloud.imds.spot()
    agent.start().wait_for(lambda: "task first" in agent.waiting())
    late = ecs.add_task("late", leaves=False)
    first.finish()
    agent.wait_for(lambda: agent.waiting() == ["task late"])
    late.finish()
    agent.wait_status(phase="drained", outcome="clean")


def test_with_the_stock_role_only_stop_task_is_missed(agent, cloud, ecs):
    cloud.api.allowed = {UPDATE}
    ecs.add_task("moves")
    ecs.add_task("standalone", leaves=False)
    cloud.imds.spot(8)
    status = agent.start().wait_status(phase="drained", outcome="incomplete")
    assert ecs.status == "DRAINING"
    assert "task standalone" in agent.problems() and "task moves" not in agent.problems()
    assert STOP in str(status["problems"])


def test_with_a_bad_configuration_only_spot_forces(agent, cloud, ecs):
    ecs.add_task("standalone", leaves=False)
    assert agent.start({"spot.intervall": "1s"}).json("drain", "--within", "4s", expect=1)["problems"]
    assert not cloud.calls(STOP)


@pytest.mark.parametrize("before, denied, after", [
    ("ACTIVE", False, "ACTIVE"), ("DRAINING", False, "DRAINING"), ("ACTIVE", True, "ACTIVE")],
    ids=["ours", "an operator's", "unreadable"])
def test_resume_undoes_only_our_own_draining(agent, cloud, ecs, before, denied, after):
    ecs.status = before
    if denied:
        cloud.api.deny(DESCRIBE)
    agent.start().cli("drain")
    assert ecs.status == "DRAINING"
    agent.restart()
    agent.cli("resume")
    agent.wait_phase("watching")
    assert ecs.status == after


@pytest.mark.parametrize("fault", ["malformed", "empty", "nested", "huge", 500, "refusing"])
def test_a_bad_reply_from_the_local_agent_does_not_mean_no_tasks(agent, cloud, ecs, fault):
    task = ecs.add_task("a", stop_takes=3600)
    cloud.imds.spot()
    agent.start().wait_for(lambda: "task a" in agent.waiting())
    ecs.refuse() if fault == "refusing" else ecs.faults.set("/v1/tasks", fault)
    holds(lambda: agent.status()["phase"] == "draining", 1.5)
    task.finish()
    ecs.listen() if fault == "refusing" else ecs.faults.heal()
    agent.wait_status(phase="drained", outcome="clean")


def test_a_local_agent_that_registers_late_is_found(agent, cloud, ecs):
    ecs.refuse()
    agent.start().wait_polls()
    ecs.listen()
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert ecs.status == "DRAINING"


def test_a_cordon_stops_no_task(agent, cloud, ecs):
    task = ecs.add_task("a")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "cordon"}).wait_status(notice="rebalance")
    agent.wait_polls(count=3)
    assert not task.told and ecs.status == "ACTIVE"


def test_each_trip_to_the_warm_pool_drains_and_each_return_reactivates(agent, cloud, ecs):
    """Warmed:Stopped, a boot, InService, and all of it twice more. The first is a warm-up, not a scale-in."""
    cloud.group.add_hook()
    drain = agent.hook("drain")
    cloud.group.launch(target="Warmed:Stopped")
    agent.start().wait_for(lambda: cloud.imds.polls(TARGET_STATE))
    agent.wait_polls()
    assert not drain.runs and not cloud.calls(UPDATE)

    for trip in range(3):
        agent.power_off()
        cloud.group.launch()
        agent.start().wait_for(lambda: ecs.status == "ACTIVE")
        agent.wait_phase("watching")
        if trip < 2:
            agent.wait_polls()
            cloud.group.scale_in(target="Warmed:Stopped")
            agent.wait_status(phase="released", detail="Warmed:Stopped")
            assert (ecs.status, cloud.instance.state) == ("DRAINING", "Warmed:Stopped")
    assert len({run.env["LASTCALL_EPISODE"] for run in drain.runs}) == len(drain.runs) == 2


def test_maintenance_drains_an_ecs_host_by_default_and_forces_nothing(agent, cloud, ecs):
    ecs.add_task("standalone", leaves=False)
    begins = cloud.imds.maintenance(4)
    agent.start().wait_for(lambda: ecs.status == "DRAINING")
    agent.wait_for(lambda: time.time() > begins)
    assert not cloud.calls(STOP)


def test_ecs_can_be_turned_off(agent, cloud, ecs):
    cloud.imds.spot()
    agent.start({"ecs.enabled": False}).wait_status(phase="drained", outcome="clean")
    assert not ecs.requests and not cloud.calls("ecs")


def test_a_local_agent_that_has_been_down_since_start_up_does_not_mean_no_tasks(agent, cloud, ecs):
    ecs.add_task("orphan")
    ecs.refuse()
    cloud.imds.spot(10)
    agent.start().wait_status(phase="drained", outcome="incomplete")
    assert "refused" in agent.problems()["ecs"]["cause"]


@pytest.mark.parametrize("enabled, outcome", [("auto", "clean"), (True, "incomplete")])
def test_a_host_that_never_entered_service_has_no_tasks_unless_the_user_says_so(
        agent, cloud, ecs, enabled, outcome):
    cloud.group.add_launch_hook()
    cloud.group.launch()
    ecs.refuse()
    agent.start({"ecs.enabled": enabled}).wait_phase("launching")
    cloud.imds.spot(10)
    agent.wait_status(phase="drained", outcome=outcome)


def test_a_local_agent_that_registered_anew_is_drained_under_its_new_name(agent, cloud, ecs):
    agent.start().wait_for(lambda: ecs.requests)
    agent.wait_polls()
    ecs.register_anew()
    cloud.imds.spot()
    agent.wait_for(lambda: ecs.status == "DRAINING")


@pytest.mark.parametrize("role", ["full", "stock"])
def test_an_instance_that_another_tool_reactivates_is_drained_again(agent, cloud, ecs, role):
    """A stock role cannot read the status, but sees a task land."""
    cloud.api.allowed = {UPDATE} if role == "stock" else None
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    ecs.set_status("ACTIVE")
    task = ecs.add_task("late")
    agent.wait_for(lambda: ecs.status == "DRAINING" and task.told)


def test_a_failing_read_of_the_status_does_not_keep_a_scale_in_from_draining(agent, cloud, ecs):
    cloud.api.fail(DESCRIBE, "ServerException", status=500)
    cloud.group.scale_in()
    agent.start().wait_for(lambda: ecs.status == "DRAINING")


def test_a_local_agent_that_takes_three_seconds_is_waited_for(agent, cloud, ecs):
    ecs.latency = 3
    ecs.add_task("a")
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")


def test_a_spot_notice_sets_draining_again_after_a_manual_drain_was_reverted(agent, cloud, ecs):
    cloud.api.allowed = {UPDATE}
    agent.start().cli("drain")
    ecs.set_status("ACTIVE")
    cloud.imds.spot()
    agent.wait_for(lambda: ecs.status == "DRAINING", timeout=10)


def test_a_slow_local_agent_is_waited_for_once_ecs_disowns_the_old_name(agent, cloud, ecs):
    agent.start().wait_for(lambda: ecs.requests)
    agent.wait_polls()
    ecs.register_anew()
    ecs.old_ones_linger, ecs.latency = False, 1
    cloud.imds.spot()
    agent.wait_for(lambda: ecs.status == "DRAINING", timeout=15)


def test_status_says_why_each_task_remains(agent, cloud, ecs):
    ecs.add_task("balanced", deregistration_delay=300)
    ecs.add_task("no-room", leaves=False, service="api")
    ecs.add_task("standalone", leaves=False)
    ecs.add_task("shipper", leaves=False, service="logs", daemon=True)
    cloud.imds.spot()
    agent.start().wait_for(lambda: "daemon" in str(agent.status()["waiting"]))
    reasons = {item["name"]: item["reason"] for item in agent.status()["waiting"]}
    assert "DEACTIVATING" in reasons["task balanced"] and "standalone" in reasons["task standalone"]
    assert "replacement" in reasons["task no-room"] and "daemon" in reasons["task shipper"]


def test_many_tasks_are_described_within_the_apis_limits(agent, cloud, ecs):
    for index in range(120):
        ecs.add_task(f"t{index}", leaves=False, service=f"s{index % 25}", daemon=index % 25 == 24)
    items = agent.start().json("drain", "--dry-run")["items"]
    assert sum(item["wave"] for item in items) == 4


def test_doctor_says_whether_tasks_can_be_stopped_locally(agent, ecs, engine):
    assert examine(agent)("ecs-local-stop")["level"] == "ok"
    assert examine(agent, "--set", "ecs.stop_locally=false")("ecs-local-stop")["level"] == "warn"
    engine.faults.set("list", 500)
    assert examine(agent)("ecs-local-stop")["level"] == "warn"
