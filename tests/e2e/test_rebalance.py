"""Rebalance recommendations, which often lead to nothing."""
from harness.imds import IDENTITY, REBALANCE


def test_by_default_a_recommendation_only_notifies(agent, cloud):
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


def test_resume_ends_a_recommendation_for_good(agent, cloud):
    drain = agent.hook("drain")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain"}).wait_phase("drained")
    agent.cli("resume")
    agent.wait_polls(REBALANCE, 1)
    agent.wait_polls()
    assert agent.status()["phase"] == "watching" and len(drain.runs) == 1


def test_a_restart_that_cannot_learn_the_instances_age_does_not_undo_the_drain(agent, cloud):
    resume = agent.hook("resume")
    cloud.imds.rebalance()
    agent.start({"rebalance.action": "drain"}).wait_phase("drained")
    cloud.imds.faults.set(IDENTITY, 500)
    agent.restart()
    agent.wait_polls(REBALANCE)
    assert agent.json("status")["phase"] == "drained" and not resume.runs
