"""Spot notices, from the first poll to the return from a stop."""
import email.utils
import json
import signal
import time

import pytest

from harness.imds import LIFE_CYCLE, SPOT, iso
from harness.server import Reply
from harness.waiting import holds

DRAIN = ["notice", "pre-drain", "drain", "post-drain"]


@pytest.mark.parametrize("action", ["terminate", "stop", "hibernate"])
def test_a_notice_runs_each_stage_once(agent, cloud, action):
    agent.hook_every_stage()
    agent.start().wait_phase("watching")
    deadline = cloud.imds.spot(120, action)
    status = agent.wait_phase("drained")
    agent.wait_polls()

    assert sorted(agent.stages_run()) == sorted(DRAIN)
    assert [stage for stage in agent.stages_run() if stage != "notice"] == DRAIN[1:]
    assert (status["notice"], status["detail"], status["outcome"]) == ("spot", action, "clean")
    assert status["deadline"] == iso(deadline)
    assert status["problems"] == []


def test_time_is_counted_back_from_the_notice(agent, cloud):
    """The agent starts when only 60 s of the two minutes are left."""
    hook = agent.hook("drain", blocking=True)
    deadline = cloud.imds.spot(60)
    agent.start()
    run = hook.wait()

    assert run.env["LASTCALL_DEADLINE"] == iso(deadline)
    reserve = 10
    assert run.started + int(run.env["LASTCALL_SECONDS_LEFT"]) == pytest.approx(deadline - reserve, abs=3)
    assert 0 < agent.json("status")["seconds_left"] <= 60


def test_a_notice_whose_time_has_just_passed_still_warns(agent, cloud):
    """AWS calls the time approximate, and a hibernation comes with no warning at all."""
    hook = agent.hook("notice")
    cloud.imds.spot(-1, "hibernate")
    agent.start()
    assert hook.wait().env["LASTCALL_NOTICE"] == "spot"
    agent.wait_phase("drained")


def test_a_notice_long_past_drains_nothing_and_is_a_warning(agent, cloud):
    """The termination failed, and the notice stays in the metadata."""
    hook = agent.hook("drain")
    cloud.imds.spot(-700)
    agent.start().wait_polls(count=3)
    assert agent.status()["phase"] == "watching"
    assert not hook.runs
    agent.wait_for(lambda: "Spot notice" in str(agent.status()["warnings"]))
    agent.wait_log("drains nothing")
    assert agent.log().count("drains nothing") == 1
    cloud.imds.withdraw(SPOT)
    agent.wait_status(warnings=[])


def test_an_on_demand_instance_still_sees_a_notice(agent, cloud):
    """AWS's own metadata mock says on-demand while it serves Spot notices."""
    cloud.imds.paths[LIFE_CYCLE] = "on-demand"
    agent.start().wait_for(lambda: cloud.imds.polls(SPOT) and cloud.imds.polls(LIFE_CYCLE))
    holds(lambda: len(cloud.imds.polls(SPOT)) <= 2, 2)
    cloud.imds.spot()
    agent.wait_status(phase="drained", notice="spot")


def test_a_notice_that_vanishes_does_not_undo_the_drain(agent, cloud):
    """The host is still due to go: a 404 is not the return from a stop."""
    resume = agent.hook("resume")
    cloud.imds.spot()
    agent.start().wait_phase("drained")
    cloud.imds.withdraw(SPOT)
    agent.wait_polls(count=3)
    assert agent.status()["phase"] == "drained"
    assert not resume.runs


def test_a_notice_whose_time_moves_is_the_same_notice(agent, cloud):
    notice = agent.hook("notice")
    agent.hook("drain", blocking=True)
    cloud.imds.spot(120)
    episode = agent.start().wait_phase("draining")["episode"]
    sooner = cloud.imds.spot(100)
    assert agent.wait_status(deadline=iso(sooner))["episode"] == episode
    agent.wait_polls()
    assert len(notice.runs) == 1


def test_a_notice_puts_its_deadline_on_a_running_drain(agent, cloud):
    """A drain by hand has no deadline until the notice comes."""
    drain, last = agent.hook("drain", blocking=True), agent.hook("post-drain")
    agent.start().spawn("drain")
    assert drain.wait().env["LASTCALL_DEADLINE"] == ""
    deadline = cloud.imds.spot(10)

    assert last.wait().env["LASTCALL_NOTICE"] == "spot"
    assert last.wait().started < deadline
    assert len(drain.runs) == 1


def test_a_notice_after_a_finished_drain_runs_post_drain_again(agent, cloud):
    drain, last = agent.hook("drain"), agent.hook("post-drain")
    agent.start().cli("drain")
    cloud.imds.spot()
    assert last.wait(2).env["LASTCALL_NOTICE"] == "spot"
    assert len(drain.runs) == 1


def test_the_return_from_a_stop_resumes_and_the_next_notice_is_new(agent, cloud):
    hooks = agent.hook_every_stage()
    cloud.imds.spot(120, "stop")
    first = agent.start().wait_phase("drained")["episode"]
    agent.power_off()
    cloud.imds.withdraw(SPOT)
    cloud.imds.expire_tokens()

    agent.start()
    hooks["resume"].wait()
    status = agent.wait_status(phase="watching", notice=None, deadline=None, outcome=None)
    assert (status["last_episode"]["id"], status["last_episode"]["outcome"]) == (first, "clean")

    cloud.imds.spot(130, "stop")
    assert hooks["drain"].wait(2).env["LASTCALL_EPISODE"] != first


def test_the_return_from_hibernation_resumes_with_new_tokens_and_keys(agent, cloud):
    """The process is frozen for a day. Its boot id stays; tokens, credentials and the time have moved on."""
    cloud.group.add_hook()
    resume = agent.hook("resume")
    cloud.imds.spot(5, "hibernate")
    agent.start().wait_phase("drained")
    agent.process.send_signal(signal.SIGSTOP)
    cloud.skew += 86400
    cloud.imds.withdraw(SPOT)
    cloud.imds.rotate_credentials()
    agent.process.send_signal(signal.SIGCONT)

    resume.wait()
    agent.wait_phase("watching")
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_a_wrong_host_clock_does_not_change_the_time_left(agent, cloud, skew):
    cloud.skew = skew
    hook = agent.hook("drain", blocking=True)
    agent.start()
    given = time.time()
    deadline = cloud.imds.spot(120)
    run = hook.wait()

    assert run.env["LASTCALL_DEADLINE"] == agent.json("status")["deadline"] == iso(deadline)
    assert run.started + int(run.env["LASTCALL_SECONDS_LEFT"]) == pytest.approx(given + 110, abs=4)


def test_a_notice_with_unknown_fields_is_read(agent, cloud):
    cloud.imds.paths[SPOT] = json.dumps({"action": "terminate", "time": iso(cloud.now() + 120), "new": [{}]})
    agent.start().wait_status(phase="drained", notice="spot")


def test_a_time_far_ahead_drains_with_no_deadline(agent, cloud):
    cloud.imds.spot(10 * 365 * 86400)
    status = agent.start().wait_phase("drained")
    assert (status["notice"], status["deadline"]) == ("spot", None)


@pytest.mark.parametrize("replies", [1, 10])
def test_replies_with_a_date_an_hour_ahead_end_nothing(agent, cloud, replies):
    drain, resume = agent.hook("drain", blocking=True), agent.hook("resume")
    deadline = cloud.imds.spot()
    agent.start({"spot.interval": "100ms"})
    drain.wait()
    date = email.utils.formatdate(time.time() + 3600, usegmt=True)
    cloud.imds.faults.set(SPOT, Reply(body=cloud.imds.paths[SPOT], headers={"Date": date}), times=replies)
    agent.wait_polls(count=replies + 5)
    drain.release()
    agent.wait_status(phase="drained", outcome="clean", deadline=iso(deadline))
    assert not resume.runs


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGRTMIN],
                         ids=lambda number: number.name)
def test_a_stray_signal_is_ignored(agent, cloud, number):
    drain = agent.hook("drain", blocking=True)
    cloud.imds.spot()
    agent.start()
    drain.wait()
    agent.process.send_signal(number)
    agent.wait_polls()
    drain.release()
    agent.wait_status(phase="drained", outcome="clean")
