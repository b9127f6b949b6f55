"""Rebalance recommendations, which often lead to nothing."""
from harness.imds import IDENTITY, REBALANCE, iso
from harness.waiting import holds


def test_r1_by_default_a_recommendation_only_notifies(agent, cloud):
    """The signal stays, and nothing follows."""
    cloud.elb.add_target_group()
    agent.hook_every_stage()
    cloud.imds.rebalance()
    status = agent.start({"rebalance.expire": "2s"}).wait_phase("warned")
    assert (status["notice"], status["deadline"]) == ("rebalance", None)
    assert status["notices"][0]["action"] == "notify"
    agent.wait_phase("watching")
    agent.wait_polls(REBALANCE, 1)
    agent.wait_polls()
    assert agent.stages_run() == ["notice"]
    assert not cloud.calls("DeregisterTargets")


def test_r1_a_drain_expires_and_the_same_signal_never_fires_again(agent, cloud):
    """The signal is still there after the expiry, and after a restart."""
    web = cloud.elb.add_target_group(delay=0)
    hooks = agent.hook_every_stage()
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain", "rebalance.expire": "4s"})
    assert hooks["resume"].wait().started > hooks["pre-drain"].wait().started + 3
    agent.wait_phase("watching")
    assert cloud.calls("DeregisterTargets") and web.targets()

    runs = agent.stages_run()
    agent.restart()
    agent.wait_polls(count=3)
    assert (agent.status()["phase"], agent.stages_run()) == ("watching", runs)


def test_after_an_expiry_a_recommendation_is_new_only_once_the_path_has_been_empty(agent, cloud):
    notice = agent.hook("notice")
    cloud.imds.rebalance()
    agent.start({"rebalance.expire": "2s"})
    first = notice.wait()
    agent.wait_for(lambda: agent.status()["last_episode"])
    cloud.imds.rebalance()
    agent.wait_polls(REBALANCE)
    assert len(notice.runs) == 1
    cloud.imds.withdraw(REBALANCE)
    agent.wait_polls(REBALANCE, 1)
    cloud.imds.rebalance()
    assert notice.wait(2).env["LASTCALL_EPISODE"] != first.env["LASTCALL_EPISODE"]


def test_r2_a_young_instance_waits_for_its_minimum_age(agent, cloud):
    """The signal is there at boot, and the instance comes of age 4 s later."""
    drain = agent.hook("drain")
    of_age = cloud.now() + 4
    cloud.imds.set_age(596)
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain"})
    assert drain.wait().started > of_age - 1.5


def test_r2_the_minimum_age_never_holds_back_a_spot_notice(agent, cloud):
    """The instance is three minutes old."""
    drain = agent.hook("drain")
    cloud.imds.set_age(180)
    cloud.imds.rebalance()
    episode = agent.start({"rebalance.action": "drain"}).wait_phase("warned")["episode"]
    holds(lambda: not drain.runs, 1)
    deadline = cloud.imds.spot()
    agent.wait_status(phase="drained", notice="spot", deadline=iso(deadline), episode=episode)


def test_a_cordon_runs_no_drain_hook(agent, cloud):
    agent.hook_every_stage()
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "cordon", "rebalance.expire": "2s"})
    agent.wait_for(lambda: "resume" in agent.stages_run())
    assert agent.stages_run() == ["notice", "resume"]


def test_resume_ends_a_recommendation_for_good(agent, cloud):
    drain = agent.hook("drain")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain"}).wait_phase("drained")
    agent.cli("resume")
    agent.wait_polls(REBALANCE, 1)
    agent.wait_polls()
    assert agent.status()["phase"] == "watching" and len(drain.runs) == 1


def test_an_expiry_does_not_undo_a_drain_by_hand(agent, cloud):
    resume = agent.hook("resume")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain", "rebalance.expire": "3s"}).wait_status(notice="rebalance")
    agent.cli("drain")
    agent.wait_for(lambda: [notice["kind"] for notice in agent.status()["notices"]] == ["manual"])
    agent.wait_polls()
    assert agent.status()["phase"] == "drained" and not resume.runs


def test_a_restart_that_cannot_learn_the_instances_age_does_not_undo_the_drain(agent, cloud):
    resume = agent.hook("resume")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain"}).wait_phase("drained")
    cloud.imds.faults.set(IDENTITY, 500)
    agent.restart()
    agent.wait_polls(REBALANCE)
    assert agent.json("status")["phase"] == "drained" and not resume.runs
