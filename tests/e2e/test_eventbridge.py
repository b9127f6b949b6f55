"""Reports to EventBridge, and what `policy` and `doctor` know of it."""
import pytest

from harness.doctor import examine

PUT = "events:PutEvents"


@pytest.fixture
def agent(agent):
    agent.configure({"eventbridge.bus": "default"})
    return agent


def test_each_report_is_an_event_signed_by_the_instances_role(agent, cloud, webhook):
    agent.start({"webhook": [{"url": webhook.url}]}).cli("drain")
    agent.cli("resume")
    agent.wait_reports()
    assert sorted((each["Source"], each["DetailType"],
                   each["EventBusName"]) for each in cloud.events.entries) == [
        ("lastcall", f"lastcall {event}", "default") for event in ("notice", "outcome", "resuming")]
    assert {call.key for call in cloud.calls(PUT)} == {cloud.imds.credentials.id}
    assert cloud.events.reports("outcome")[0]["summary"] == webhook.posts("outcome")[0]["summary"]


@pytest.mark.parametrize("code, arrive", [("InternalFailure", 2), ("ThrottlingException", 2), ("NewError", 2),
                                          ("NotAuthorizedForSourceException", 0), ("InvalidArgument", 0)])
def test_a_failed_entry_in_a_200_is_retried_unless_it_is_final(agent, cloud, code, arrive):
    cloud.events.entry_errors = [code] * 2
    agent.start().cli("drain")
    agent.wait_reports()
    assert len(cloud.events.entries) == arrive and len(cloud.calls(PUT)) == 2 + arrive
    agent.wait_log("EventBridge: the notice report failed: events:PutEvents")


def test_a_report_waits_for_the_bus_through_a_restart_that_adds_a_webhook(agent, cloud, webhook):
    cloud.api.throttle(PUT)
    agent.start()
    cloud.imds.rebalance()
    agent.wait_for(lambda: len(cloud.calls(PUT)) >= 3 and '"sending":false' in agent.journal_file.read_text())
    agent.stop()
    cloud.api.faults.heal()
    agent.start({"webhook": [{"url": webhook.url}]}).wait_for(cloud.events.reports)
    assert not webhook.requests


def test_a_report_too_large_for_an_event_is_cut(agent, cloud):
    for number in range(700):
        agent.hook("drain", name=f"{number:03}-{'x' * 200}").path.chmod(0o777)
    agent.start()
    cloud.imds.spot()
    [report] = agent.wait_for(lambda: cloud.events.reports("outcome"))
    assert report["truncated"] and "of 700 problems" in report["summary"] and len(report["problems"]) > 50


def test_receivers_that_hang_delay_no_drain(agent, cloud, webhook):
    cloud.group.add_hook()
    cloud.api.faults.set(PUT, "slow")
    webhook.faults.set("*", "slow")
    agent.hook_every_stage()
    agent.start({"webhook": [{"url": webhook.url}] * 20})
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert agent.status()["outcome"] == "clean" and "post-drain" in agent.stages_run()
    assert "report failed" not in agent.log(), "every request is still open"


def test_a_bus_in_another_region_is_called_there(agent, cloud):
    arn = "arn:aws:events:us-east-2:210987654321:event-bus/central"
    cloud.events.buses.add("central")
    cloud.api.regions["events"] = "us-east-2"
    agent.start({"eventbridge.bus": arn})
    cloud.imds.rebalance()
    agent.wait_for(cloud.events.reports)
    assert {each["Sid"]: each
            for each in agent.json("policy")["Statement"]}["SendReports"]["Resource"] == [arn]


def test_the_policy_allows_only_our_source_on_that_bus(agent, cloud):
    statements = {each["Sid"]: each for each in agent.json("policy", "--no-doctor")["Statement"]}
    assert statements["SendReports"] == {
        "Sid": "SendReports", "Effect": "Allow", "Action": [PUT],
        "Resource": [cloud.arn("events", "event-bus/default")],
        "Condition": {"StringEquals": {"events:source": "lastcall"}}}
    assert "FindEventBus" not in statements
    assert "events:" not in agent.cli("policy", "--set", "eventbridge.bus=").stdout


def test_doctor_tries_the_permission_and_the_bus_and_sends_no_event(agent, cloud):
    checks = examine(agent)
    assert checks(f"iam:{PUT}")["level"] == checks("eventbridge")[
        "level"] == "ok" and not cloud.events.entries

    agent.configure({"eventbridge.bus": "typo"})
    cloud.api.deny(PUT)
    checks = examine(agent)
    assert checks(f"iam:{PUT}")["level"] == "fail" and "lastcall policy" in checks(f"iam:{PUT}")["fix"]
    assert "there is no bus typo" in checks("eventbridge")["message"]

    cloud.api.deny("events:DescribeEventBus")
    assert examine(agent)("eventbridge")["level"] == "skip"


@pytest.mark.parametrize("bus", ["my bus", "arn:aws:sns:eu-west-1:123456789012:topic", "*", "a" * 257])
def test_a_bad_bus_is_refused(agent, bus):
    agent.configure({"eventbridge.bus": bus})
    assert "eventbridge.bus: expected an event bus's name or ARN" in agent.cli("config", expect=2).stderr
