"""docs/examples/lifecycled calls an existing handler as lifecycled does."""
import pytest

from harness.imds import iso
from harness.tools import REPOSITORY

EXAMPLE = REPOSITORY / "docs/examples/lifecycled/50-lifecycled"


@pytest.fixture
def calls(agent):
    """Installs the example and a handler. Returns a function that lists the handler's calls."""
    agent.hook("drain", name=EXAMPLE.name).path.write_text(EXAMPLE.read_text())
    record = agent.write_config("", "calls")
    handler = agent.write_config(
        f'#!/bin/sh\nIFS="|"; echo "$*|$QUEUES|$TOKEN" >> {record}\nexit "${{STATUS:-0}}"\n', "old handler")
    handler.chmod(0o755)
    settings = agent.write_config(
        f'# A comment\n\nQUEUES=fast slow\nTOKEN=a=$b==\nLIFECYCLED_HANDLER="{handler}"', "lifecycled")
    agent.configure({"hooks.env": {"LIFECYCLED_SETTINGS": settings}})
    return lambda: [line.split("|") for line in record.read_text().splitlines()]


def test_a_spot_notice(agent, cloud, calls):
    deadline = cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="clean")
    assert calls() == [
        ["ec2:SPOT_INSTANCE_TERMINATION", cloud.instance.id, iso(deadline), "fast slow", "a=$b=="]]


def test_a_scale_in_on_the_adopted_hook_continues_though_the_handler_fails(agent, cloud, calls):
    cloud.group.add_hook("lifecycled-hook")
    agent.settings["hooks.env"]["STATUS"] = "7"
    cloud.group.scale_in()
    agent.start({"autoscaling.lifecycle_hooks": ["lifecycled-hook"]})
    assert cloud.instance.wait_result("lifecycled-hook") == "CONTINUE"
    assert calls() == [["autoscaling:EC2_INSTANCE_TERMINATING", cloud.instance.id, "fast slow", "a=$b=="]]
    agent.wait_status(outcome="incomplete")
    assert list(agent.problems()) == ["hook drain/50-lifecycled"]


def test_a_drain_that_can_be_undone_leaves_the_handler_alone(agent, calls):
    assert agent.start().json("drain")["outcome"] == "clean" and not calls()


def test_with_no_handler_named_the_hook_says_so(agent, cloud, calls):
    agent.write_config("", "lifecycled")
    cloud.imds.spot()
    agent.start().wait_status(phase="drained", outcome="incomplete")
    agent.wait_log("LIFECYCLED_HANDLER")
