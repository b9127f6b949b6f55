"""Scheduled events. They are polled at start-up and each minute, so a restart stands in for the wait."""
import json

import pytest

from harness.imds import MAINTENANCE, iso

DAY = 86400
LEAD = {"maintenance.lead": "30m"}


def settled(agent):
    agent.wait_for(lambda: agent.json("status")["sources"]["maintenance"]["last_success"])
    agent.wait_polls()
    return agent.status()


def test_a_distant_event_notifies_at_once_and_drains_nothing(agent, cloud):
    """A reboot is due in 14 days."""
    hooks = agent.hook_every_stage()
    begins = cloud.imds.maintenance(14 * DAY)
    status = settled(agent.start(LEAD))
    assert (status["phase"], status["notice"], status["deadline"]) == ("warned", "maintenance", iso(begins))
    assert hooks["notice"].wait().env["LASTCALL_DETAIL"] == "system-reboot"
    assert agent.stages_run() == ["notice"]


@pytest.mark.parametrize("code, settings, phase", [
    ("instance-stop", {}, "warned"),
    ("instance-stop", LEAD, "drained"),
    ("instance-stop", {**LEAD, "maintenance.lead_by_code": {"instance-stop": "1m"}}, "warned"),
    ("instance-stop", {"maintenance.lead_by_code": {"instance-stop": "1h"}}, "drained"),
    ("system-maintenance", LEAD, "warned"),
    ("system-maintenance", {"maintenance.lead_by_code": {"system-maintenance": "1h"}}, "drained")],
    ids=["plain host", "lead", "shorter by code", "only by code", "harmless code", "harmless code named"])
def test_the_lead_is_by_event_code(agent, cloud, code, settings, phase):
    """The event is ten minutes away."""
    cloud.imds.maintenance(600, code)
    settled(agent.start(settings))
    agent.wait_status(phase=phase, detail=code)


def test_an_event_that_is_put_off_resumes_and_notifies_anew(agent, cloud):
    """NotBefore moves under the same event id."""
    hooks = agent.hook_every_stage()
    cloud.imds.maintenance(600)
    agent.start(LEAD).wait_phase("drained")
    hooks["notice"].wait()
    agent.wait_polls()  # The phase does not wait for that script's end to be saved.
    begins = cloud.imds.maintenance(14 * DAY)
    agent.restart()
    hooks["resume"].wait()
    assert hooks["notice"].wait(2).env["LASTCALL_DEADLINE"] == iso(begins)
    agent.wait_status(phase="warned", deadline=iso(begins))


@pytest.mark.parametrize("end", ["canceled", "completed", "empty list", "404"])
def test_an_event_that_ends_resumes(agent, cloud, end):
    """It is marked as over, or is no longer listed."""
    resume = agent.hook("resume")
    cloud.imds.maintenance(600)
    agent.start(LEAD).wait_phase("drained")
    if end == "404":
        cloud.imds.withdraw(MAINTENANCE)
    else:
        cloud.imds.paths[MAINTENANCE] = (
            "[]" if end == "empty list" else cloud.imds.paths[MAINTENANCE].replace("active", end))
    agent.restart()
    resume.wait()
    agent.wait_status(phase="watching", notice=None)


def test_the_reboot_ends_a_reboot_event_that_is_still_listed(agent, cloud):
    """The host drains and reboots, twice, while the event stays active."""
    web = cloud.elb.add_target_group(delay=0)
    hooks = agent.hook_every_stage()
    cloud.imds.maintenance(600)
    agent.start(LEAD).wait_phase("drained")
    hooks["notice"].wait()
    agent.wait_polls()  # The phase does not wait for that script's end to be saved.
    assert not web.targets()
    agent.reboot()
    hooks["resume"].wait()
    agent.wait_phase("watching")
    assert web.targets()

    agent.reboot()
    assert settled(agent)["phase"] == "watching"
    assert [len(hooks[stage].runs) for stage in ("notice", "drain", "resume")] == [1, 1, 1]


@pytest.mark.parametrize("code, seconds, phase", [
    ("instance-retirement", 600, "drained"), ("system-reboot", 14 * DAY, "warned")])
def test_another_reboot_ends_nothing(agent, cloud, code, seconds, phase):
    """The event is no reboot, or its lead has not begun."""
    agent.hook_every_stage()
    cloud.imds.maintenance(seconds, code)
    settled(agent.start(LEAD))
    agent.wait_phase(phase)
    agent.wait_for(lambda: "notice" in agent.stages_run())
    agent.wait_polls()  # The phase does not wait for that script's end to be saved.
    runs = agent.stages_run()
    agent.reboot()
    assert (settled(agent)["phase"], agent.stages_run()) == (phase, runs)


def test_each_entry_of_the_list_stands_alone(agent, cloud):
    good = {"EventId": "e-1", "Code": "instance-stop", "State": "active",
            "NotBefore": "5 Jan 2099 09:00:43 GMT"}
    cloud.imds.paths[MAINTENANCE] = json.dumps([7, {"EventId": "e-0", "NotBefore": "soon"}, good, None])
    status = agent.start().wait_status(notice="maintenance")
    assert (status["deadline"], len(status["notices"])) == ("2099-01-05T09:00:43Z", 1)


@pytest.mark.parametrize("fault", ["malformed", "empty", 500])
def test_a_bad_reply_is_no_cancellation(agent, cloud, fault):
    cloud.imds.maintenance(600)
    agent.start(LEAD).wait_phase("drained")
    cloud.imds.faults.set(MAINTENANCE, fault)
    agent.restart()
    agent.wait_for(lambda: agent.json("status")["sources"]["maintenance"]["error"])
    assert agent.json("status")["phase"] == "drained"


def test_the_earliest_event_drives_and_a_hard_deadline_beats_it(agent, cloud):
    cloud.imds.maintenance(3 * DAY, "instance-stop", id="later")
    begins = cloud.imds.maintenance(60, "system-reboot", id="sooner")
    assert len(agent.start().wait_status(deadline=iso(begins))["notices"]) == 2
    deadline = cloud.imds.spot(120)
    agent.wait_status(notice="spot", deadline=iso(deadline))
