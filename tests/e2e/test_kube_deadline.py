"""Disruption budgets, grace periods and pods that may finish, against each kind of deadline.

With a window of 20 s the reserve is 5 s, and a budget holds for at least the first 10 s.
"""
import threading
import time

import pytest

from harness.kube_front import status
from harness.waiting import holds

pytest_plugins = "harness.kube"
pytestmark = pytest.mark.xdist_group("kube-deadline")

WINDOW, RESERVE = 20, 5
ROUNDING = 1  # A notice's time and a grace period are whole seconds.
LET_FINISH = {"lastcall/let-finish": "true"}


def reason(agent, pod):
    return {item["name"]: item["reason"] for item in agent.status()["waiting"]}.get(pod.label) or ""


def test_each_pod_is_told_to_stop_at_its_own_force_time(cloud, agent, node):
    """Budgets allow no disruption. Only one pod's grace fits in the second half of the window."""
    brief, slow = node.add_pod("brief", grace=2), node.add_pod("slow", grace=60)
    node.add_budget(brief, "keep-brief")
    node.add_budget(slow, "keep-slow")
    agent.start()
    deadline = cloud.imds.spot(WINDOW)

    assert agent.wait_phase("drained")["outcome"] == "forced"
    for pod in (brief, slow):
        [deletion] = pod.deletions()
        assert pod.gone and pod.evictions(429)[0].received < deletion.received
        assert deletion.body["preconditions"]["uid"] == pod.uid
        assert agent.problems()[pod.label]["effect"] == "forced"
    whole, shortened = brief.deletions()[0], slow.deletions()[0]
    assert whole.received >= deadline - RESERVE - 2 - ROUNDING
    assert whole.body.get("gracePeriodSeconds", 2) in (1, 2)
    assert shortened.received >= deadline - WINDOW / 2 - ROUNDING
    assert 0 < shortened.body["gracePeriodSeconds"] <= WINDOW / 2 - RESERVE + ROUNDING


def test_an_eviction_carries_the_grace_that_fits(cloud, agent, node):
    """The first grace period is final, so it must not reach past the deadline."""
    brief, slow = node.add_pod("brief", grace=20, lingers=True), node.add_pod("slow", grace=600, lingers=True)
    instant = node.add_pod("instant", grace=0)
    agent.start()
    cloud.imds.spot(120)

    brief.wait_evicted(), slow.wait_evicted()
    assert brief.grace == 20 and 70 <= slow.grace <= 110
    assert instant.wait_evicted().body["deleteOptions"].get("gracePeriodSeconds") != 0


@pytest.mark.parametrize("budgets, code, blocker", [(1, 429, "budget-0"), (2, 500, "more than one")])
def test_a_blocked_pod_is_named_and_holds_up_nothing_else(cloud, agent, node, budgets, code, blocker):
    """Its eviction is refused for the whole drain, and forcing is turned off."""
    blocked, others = node.add_pod("blocked"), [node.add_pod(f"web-{number}") for number in range(3)]
    for number in range(budgets):
        node.add_budget(blocked, f"budget-{number}")
    agent.hook_every_stage()
    agent.start({"kubernetes.force": False})
    cloud.imds.spot(12)

    agent.wait_for(lambda: blocker in reason(agent, blocked))
    printed = agent.cli("status", expect=None).stdout
    assert blocked.label in printed and blocker in printed
    assert agent.wait_phase("drained")["outcome"] == "incomplete"
    assert {name: each["effect"] for name, each in agent.problems().items()} == {blocked.label: "remained"}
    assert blocked.untouched and len(blocked.evictions(code)) > 1 and all(pod.gone for pod in others)
    assert agent.stages_run()[-2:] == ["drain", "post-drain"]


def test_with_no_hard_deadline_a_budget_holds_until_it_allows(cloud, agent, node):
    """Maintenance is due in a moment, which is a soft deadline."""
    pod = node.add_pod("held", grace=600, lingers=True)
    budget = node.add_budget(pod)
    due = cloud.imds.maintenance(6)
    agent.start()
    agent.wait_for(lambda: pod.evictions(429))
    holds(lambda: pod.untouched, due + 2 - time.time())

    node.api.delete(budget)
    pod.wait_evicted()
    assert pod.grace == 600 and not pod.deletions()


def test_a_blocked_pod_is_forced_before_the_hooks_global_limit(cloud, agent, node):
    """Heartbeats cannot hold a lifecycle hook for ever."""
    pod = node.add_pod("held", grace=2)
    node.add_budget(pod)
    cloud.group.add_hook(timeout=6, global_timeout=WINDOW)
    agent.start()
    cloud.group.scale_in()

    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.status()["outcome"] == "forced" and pod.gone and cloud.instance.action().heartbeats


@pytest.mark.parametrize("annotation", ["lastcall/let-finish", "karpenter.sh/do-not-disrupt"])
def test_a_pod_that_opted_in_is_left_to_finish(cloud, agent, node, annotation):
    """A scale-in with a hook, and a job that succeeds some heartbeats later."""
    job = node.add_pod("job", owner="Job", annotations={annotation: "true"})
    opted_out = node.add_pod("web", annotations={annotation: "false"})
    cloud.group.add_hook(timeout=6)
    agent.start()
    cloud.group.scale_in()

    agent.wait_for(lambda: opted_out.gone and len(cloud.instance.action().heartbeats) >= 2)
    agent.wait_for(lambda: agent.waiting() == [job.label])
    assert node.cordoned and job.untouched
    job.set_phase("Succeeded")
    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.status()["outcome"] == "clean" and not job.evictions()


def test_a_spot_notice_shortens_the_wait(cloud, agent, node):
    """The job would have had two hours."""
    job = node.add_pod("job", owner="Job", grace=2, annotations=LET_FINISH)
    cloud.group.add_hook()
    agent.start()
    cloud.group.scale_in()
    agent.wait_for(lambda: job.label in agent.waiting())
    deadline = cloud.imds.spot(12)

    assert cloud.instance.wait_result() == "CONTINUE"
    assert job.gone
    assert (job.evictions(201) + job.deletions())[0].received >= deadline - 12 / 4 - 2 - ROUNDING


def test_a_hard_deadline_cuts_the_eviction_delay_short(cloud, agent, node):
    """The pause is far longer than a Spot notice."""
    pod = node.add_pod("web", grace=2)
    agent.start({"kubernetes.eviction_delay": "10m"})
    cloud.imds.spot(12)
    agent.wait_phase("drained")
    assert pod.gone and pod.evictions(201)


def test_a_pod_in_a_terminating_namespace_is_deleted_in_time(cloud, agent, node):
    """There the API server refuses evictions, and here no namespace controller comes to delete it."""
    pod = node.add_pod("web")
    node.api.delete(f"/api/v1/namespaces/{node.namespace}")
    agent.start()
    cloud.imds.spot(12)
    assert agent.wait_phase("drained")["outcome"] == "forced"
    assert pod.gone and pod.evictions(403)


def test_evictions_that_hang_do_not_hold_up_the_force(cloud, agent, node, front):
    """An admission webhook never answers, and there are more pods than connections."""
    pods, over = [node.add_pod(f"web-{number}", phase=None) for number in range(60)], threading.Event()
    front.intercept = lambda request: "/eviction" in request.path and over.wait(60) and status(500, "late")
    agent.start()
    cloud.imds.spot(WINDOW)
    agent.wait_phase("drained")
    # A busy API server may still be working through the deletions. No eviction times out this soon.
    agent.wait_for(lambda: not any(pod.untouched for pod in pods), timeout=15)
    over.set()


def test_a_critical_pod_is_told_in_time_though_an_ordinary_one_stays(cloud, agent, node):
    critical = node.add_pod("dns", grace=2, priorityClassName="system-cluster-critical")
    stuck = node.add_pod("stuck", lingers=True)
    agent.start()
    cloud.imds.spot(12)
    assert agent.wait_phase("drained")["outcome"] == "incomplete"
    assert critical.gone and agent.problems()[stuck.label]["effect"] == "remained"


def test_a_dry_run_prints_the_plan_and_changes_nothing(agent, node):
    free, held = node.add_pod("free"), node.add_pod("held")
    job = node.add_pod("job", annotations=LET_FINISH)
    node.add_budget(held, "keep-held")
    agent.start()
    plan = {item["name"]: item for item in agent.json("drain", "--dry-run", "--within", "5m")["items"]}

    force_time = 300 - 10 - 30  # Less the reserve and the pod's grace.
    assert [(plan[pod.label]["ask_at"], plan[pod.label]["force_at"]) for pod in (free, held, job)] == [
        (0, force_time), (0, force_time), (force_time, force_time)]
    assert "keep-held" in plan[held.label]["blocker"] and not plan[free.label]["blocker"]
    printed = agent.cli("drain", "--dry-run", "--within", "5m").stdout
    assert all(text in printed for text in (free.label, held.label, job.label, "keep-held", "4m20s"))
    assert not [call for call in node.calls() if call.writes]
    assert node.pristine and agent.status()["phase"] == "watching"


def test_a_pod_is_marked_as_disrupted_before_it_is_deleted_and_an_event_has_the_outcome(agent, node):
    pod = node.add_pod("db", grace=2, lingers=True)
    node.add_budget(pod)
    agent.start().spawn("drain", "--within", "6s")
    deleted = pod.wait_deleted()
    [marked] = [call for call in node.calls("patch", "pods/status") if call.code == 200]
    assert marked.received < deleted.received
    conditions = {each["type"]: each["status"] for each in pod.get()["status"]["conditions"]}
    assert conditions["DisruptionTarget"] == "True"
    pod.finish()
    [event] = agent.wait_for(lambda: [event for event in node.events() if event["reason"] == "DrainForced"])
    assert event["type"] == "Warning" and pod.label in event["message"]
