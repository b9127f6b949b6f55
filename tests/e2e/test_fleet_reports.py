"""From real agents, through moto's EventBridge and the Terraform module's rules, to `lastcall report`."""
import json
import re
import shlex
import subprocess

import pytest

from harness.moto import KEYS, REGION, corrected_moto
from harness.terraform import Tofu
from harness.tools import BINARY, REPOSITORY, require_tool
from harness.waiting import wait_for

pytestmark = pytest.mark.xdist_group("terraform")


@pytest.fixture
def moto(tmp_path):
    """It has the module applied, with its topic."""
    with corrected_moto(tmp_path) as moto:
        tofu = Tofu(tmp_path, "reports", moto.url).init()
        tofu.set(create_topic=True)
        tofu.apply()
        yield moto
        tofu.assert_no_drift()


@pytest.fixture
def not_clean(moto):
    """Reads what the topic's rule matches. moto cannot deliver to SNS, so a queue takes the topic's place."""
    rule = "lastcall-not-clean"
    events, sqs = moto.client("events"), moto.client("sqs")
    [topic] = events.list_targets_by_rule(Rule=rule)["Targets"]
    assert topic["Arn"] == moto.client("sns").list_topics()["Topics"][0]["TopicArn"]
    url = sqs.create_queue(QueueName="not-clean")["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    events.put_targets(Rule=rule, Targets=[{"Id": topic["Id"], "Arn": arn}])
    yield lambda: [json.loads(each["Body"]) for each in sqs.receive_message(
        QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])]
    events.put_targets(Rule=rule, Targets=[topic])


def test_the_log_group_gives_the_right_counts(cloud, make_agent, moto, not_clean, tmp_path):
    stories = ["clean", "clean", "failed", "killed", "killed", "rebalance first", "rebalance first, killed",
               "rebalance only", "rehearsal"]
    agents = {}
    for number, story in enumerate(stories):
        instance = cloud.add_instance()
        instance.type = "c7g.large" if "killed" in story else "m7g.large"
        instance.imds.set_age(3600)
        agent = make_agent(instance)
        agent.env["AWS_ENDPOINT_URL_EVENTBRIDGE"] = moto.url
        hook = agent.hook("drain", "exit 1" if story in ("failed", "rehearsal") else "",
                          blocking="killed" in story)
        agents[agent.start({"eventbridge.bus": "default"})] = story, hook
        if story.startswith("rebalance"):
            instance.imds.rebalance()

    for agent, (story, hook) in agents.items():
        if story.startswith("rebalance"):
            agent.wait_status(phase="warned", pending_calls=0)
            agent.wait_polls(count=4)  # Reports have whole seconds.
        if story == "rehearsal":
            agent.cli("drain", "--as", "spot", expect=1)
        elif story != "rebalance only":
            agent.instance.imds.spot()
            hook.wait()
            agent.wait_status(phase="draining" if "killed" in story else "drained", pending_calls=0)
        agent.wait_reports()
        if "killed" in story:
            agent.kill()

    manual = (REPOSITORY / "docs/reports.md").read_text()
    [command] = re.findall(r"```sh\n(aws logs filter-log-events .*?)```", manual, re.S)
    env = {"PATH": f"{require_tool('aws', 'bin')}:/usr/bin:/bin", "HOME": str(tmp_path), **KEYS,
           "AWS_REGION": REGION, "AWS_ENDPOINT_URL": moto.url, "AWS_EC2_METADATA_DISABLED": "true",
           "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:9"}
    command = command.replace("lastcall report", shlex.quote(str(BINARY)) + " report --json")
    summary = json.loads(subprocess.run(["bash", "-o", "pipefail", "-c", command], env=env, check=True,
                                        stdout=subprocess.PIPE).stdout)
    assert summary["outcomes"] == {"clean": 3, "forced": 0, "incomplete": 1, "unknown": 3}
    assert [summary[key] for key in ("episodes", "not_drained", "left_out", "skipped_lines")] == [8, 1, 1, 0]
    assert [(pool["type"], pool["episodes"]) for pool in summary["pools"]] == [("m7g.large", 5),
                                                                               ("c7g.large", 3)]
    assert (summary["rebalance"]["came_first"], summary["rebalance"]["not_followed"]) == (2, 1)

    [event] = wait_for(not_clean)
    assert "the outcome is incomplete" in event["detail"]["summary"]
