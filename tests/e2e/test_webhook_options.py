"""A webhook's filters, headers, body and size, and what a report says about its sender."""
import json
import re

import pytest

from harness.doctor import examine
from harness.imds import ZONE_ID
from harness.reports import SAMPLE
from harness.server import Reply
from harness.tools import REPOSITORY

pytest_plugins = "harness.kube"

SECRET = "s3cr3t"
NASTY = '10-"a\\b" {summary} <!channel> é\r\nX-Evil: 1'
EXAMPLES = REPOSITORY / "docs/examples/webhooks"


def fields_of(report):
    return {*report, *(f"instance.{key}" for key in report["instance"])}


def drain(agent, cloud):
    """Has a Spot notice drained, and waits until every report is out."""
    cloud.imds.spot()
    agent.wait_status(phase="drained", notice="spot")
    agent.wait_reports()


def many_failures(agent, count=60):
    for number in range(count):
        agent.hook("drain", name=f"{number:03}-{'x' * 200}").path.chmod(0o777)


def test_a_report_says_who_sent_it(agent, cloud, webhook):
    agent.hook("drain", "exit 3", name="10-save")
    agent.start({"webhook": [{"url": webhook.url}], "agent.labels": {"team": "shop"}})
    drain(agent, cloud)
    [report] = webhook.posts("outcome")
    assert fields_of(report) == fields_of(SAMPLE), "the manual's report has every field"
    assert report["labels"] == {"team": "shop"} and not report["truncated"]
    instance = report["instance"]
    assert (instance["account"], instance["zone_id"], instance["life_cycle"]) == (cloud.account, "euw1-az1",
                                                                                  "spot")
    assert instance["launched"] < report["began"]
    assert re.fullmatch(
        rf"{cloud.instance.id} \(m7g.large, eu-west-1a, .*\) drained in \w+ after a spot notice "
        r"\(terminate\), and the outcome is incomplete; hook drain/10-save: .*3\.",
        report["summary"])


def test_metadata_that_hangs_is_left_out(agent, cloud, webhook):
    cloud.imds.faults.set(ZONE_ID, "slow")
    agent.start({"webhook": [{"url": webhook.url}]})
    drain(agent, cloud)
    assert [post["instance"]["zone_id"] for post in webhook.posts()] == [None, None]


@pytest.mark.xdist_group("kube-client")
def test_the_first_report_names_the_node_and_its_eks_cluster(agent, cloud, webhook, node, front):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws",
              "args": ["eks", "get-token", "--cluster-name", "shop"]}
    node.equip(agent, node.kubeconfig(url=front.url, user={"exec": plugin}))
    agent.start({"webhook": [{"url": webhook.url}]})
    drain(agent, cloud)
    assert webhook.posts("outcome")[0].items() >= {"node": node.name, "cluster": "shop"}.items()


def test_on_ecs_it_names_the_cluster_and_a_late_tasks_family(agent, cloud, webhook):
    ecs = cloud.add_ecs()
    ecs.add_task("stays", leaves=False)
    agent.start({"webhook": [{"url": webhook.url}], "ecs.agent_endpoint": ecs.url, "ecs.stop_locally": False})
    cloud.imds.spot(8)
    [report] = agent.wait_for(lambda: webhook.posts("outcome"))
    assert (report["cluster"], report["node"]) == (ecs.cluster, ecs.arn.split("/")[-1])
    assert [problem["owner"] for problem in report["problems"]] == ["app"]


def test_filters_choose_the_reports(agent, cloud, webhook):
    filters = {"all": {}, "notices": {"events": "notice"}, "spot": {"notices": ["spot"]},
               "bad": {"outcomes": ["forced", "incomplete"]},
               "good": {"events": ["resuming", "outcome"], "outcomes": ["clean"]}}
    agent.start({"webhook": [{"url": f"{webhook.url}/{name}", **each} for name, each in filters.items()]})
    agent.cli("drain")
    agent.cli("resume")
    agent.hook("drain", "exit 1")
    drain(agent, cloud)
    got = {name: sorted("{notice} {event}".format(**json.loads(request.body)) for request in webhook.requests
                        if request.path == f"/{name}") for name in filters}
    assert got == {"all": ["manual notice", "manual outcome", "manual resuming", "spot notice",
                           "spot outcome"],
                   "notices": ["manual notice", "spot notice"], "spot": ["spot notice", "spot outcome"],
                   "bad": ["spot outcome"], "good": ["manual outcome", "manual resuming"]}


def test_an_outcome_that_is_retried_after_a_resume_is_still_that_outcome(agent, webhook):
    webhook.faults.set("*", 500)
    agent.start({"webhook": [{"url": webhook.url, "events": ["outcome"]}]}).cli("drain")
    agent.wait_log("trying again")
    agent.cli("resume")
    webhook.faults.heal()
    agent.wait_reports()
    assert webhook.posts()[-1]["outcome"] == "clean" and webhook.posts()[-1]["drain_ended"]


def test_fields_go_into_the_body_and_the_headers_as_text(agent, webhook):
    body = {"reason": "<{reason}>",
            "list": [1.0, 2.5, True, {"{kept}": "{{{labels.team}}} {seconds_left}{node}"}],
            "problems": "{problems}"}
    headers = {"Authorization": f"Bearer {SECRET}", "X-Reason": "{reason}", "content-type": "text/json"}
    agent.start({"agent.labels": {"team": "shop"},
                 "webhook": [{"url": webhook.url, "events": "outcome", "headers": headers, "body": body},
                             {"url": webhook.url + "/slack", "format": "slack",
                              "body": {"text": "<a|{reason}>"}}]})
    agent.cli("drain", "--reason", NASTY)
    agent.wait_reports()
    reason = agent.status()["reason"]
    [request] = [request for request in webhook.requests if request.path == "/"]
    assert json.loads(request.body) == {"reason": f"<{reason}>",
                                        "list": [1, 2.5, True, {"{kept}": "{shop} "}],
                                        "problems": "[]"}
    assert b'"list":[1,' in request.body, "Helm writes a whole number with a point"
    assert request.headers["Authorization"] == f"Bearer {SECRET}" and "X-Evil" not in request.headers
    assert request.headers["X-Reason"].endswith("X-Evil: 1") and '"a\\b" {summary}' in reason
    assert request.headers.get_all("Content-Type") == ["text/json"]
    slack = next(json.loads(each.body)["text"] for each in webhook.requests if each.path == "/slack")
    assert slack.startswith("<a|") and "&lt;!channel&gt;" in slack


def test_a_template_may_name_each_field_of_a_report_and_the_man_page_lists_them(agent):
    fields = fields_of(SAMPLE)
    agent.configure({"webhook": [{"url": "http://a", "body": {field: f"{{{field}}}" for field in fields}}]})
    assert agent.json("config")["settings"]["webhook"]["value"] == [
        {"url": "(hidden)", "format": "json", "body": "(hidden)"}]
    page = (REPOSITORY / "packaging/share/lastcall.1").read_text()
    assert set(re.findall(r"[a-z_.]+[a-z]",
                          re.search(r"The fields are:\n(.*?)\n\.", page, re.S)[1])) == fields


@pytest.mark.parametrize("options, message", [
    ({"body": {"a": [{"b": SECRET + " {sumary}"}]}}, "no field {sumary}; did you mean {summary}?"),
    ({"headers": {"X-A": SECRET + "{instance.name}"}}, "no field {instance.name}"),
    ({"headers": {"X-A": f"ab{{{SECRET}}}cd"}}, "write {{ for the brace"),
    ({"body": {"a": "{labels.team}"}}, "set agent.labels.team"),
    ({"body": {"a": SECRET + " {"}}, "write {{ for the brace"),
    ({"body": {"a": f'{{"key": "{SECRET}"}}'}}, "write {{ for the brace"),
    ({"body": {"a": "{{ .InstanceID }}"}}, "not a Go template"),
    ({"body": SECRET}, "expected a table"),
    ({"headers": [SECRET]}, "expected a table"),
    ({"headers": {"X-A": SECRET + "\nX-B: 1"}}, "one line of text"),
    ({"headers": {f"Authorization: {SECRET}": "a"}}, "names of letters"),
    ({"headers": {"Content-Length": "1"}}, "the agent's to set"),
    ({"events": ["outcomes"]}, "one of notice, outcome, resuming"),
    ({"notices": []}, "at least one"),
    ({"events": "notice", "outcomes": "forced"}, 'add "outcome" to events'),
    ({"max_size": 100}, "4096 or more"),
    ({"header": {"X-A": SECRET}}, "did you mean headers?")], ids=lambda each: str(each)[:30])
def test_a_mistake_is_a_configuration_error_that_quotes_no_secret(agent, options, message):
    agent.configure({"webhook": [{"url": "https://example.com/" + SECRET, **options}]})
    error = agent.cli("config", expect=2).stderr
    assert message in error and "config.toml:1" in error and SECRET not in error


@pytest.mark.parametrize("line", [f'body = {{ key = "{SECRET}" x }}', f"body = {{ key = {SECRET} }}",
                                  f'headers = {{ A = "{SECRET}',
                                  f"body = {{ at = 2027-01-01, a = '{SECRET}' }}",
                                  "body = { a = nan }", "body = " + "[" * 40 + "]" * 40])
def test_a_body_that_is_not_toml_or_not_json_is_refused_and_not_quoted(agent, line):
    agent.write_config(f'[[webhook]]\nurl = "http://a"\n{line}\n')
    error = agent.cli("config", expect=2).stderr
    assert "config.toml:3" in error and SECRET[1:] not in error


def test_no_secret_is_shown_when_a_receiver_refuses_and_echoes_it(agent, cloud, webhook):
    webhook.faults.set("*", Reply(400, SECRET))
    agent.start({"log.level": "debug", "webhook": [
        {"url": f"{webhook.url}/{SECRET}", "headers": {"X-Key": SECRET}, "body": {"key": SECRET}}]})
    drain(agent, cloud)
    shown = [agent.cli(*words, expect=None) for words in (
        ["config"], ["config", "--json"], ["status", "--json"], ["reload"], ["doctor", "--send-test"])]
    everything = agent.log() + agent.journal_file.read_text() + "".join(each.stdout + each.stderr
                                                                        for each in shown)
    assert "HTTP 400" in agent.log() and SECRET not in everything


def test_a_report_over_max_size_is_cut_and_says_so(agent, cloud, webhook):
    many_failures(agent)
    agent.start({"webhook": [{"url": webhook.url, "events": "outcome", "max_size": "8000"}]})
    drain(agent, cloud)
    [report] = webhook.posts()
    assert 4000 < len(webhook.requests[0].body) <= 8000 and report["truncated"]
    assert report["summary"].endswith(f"cut to fit, and lists {len(report['problems'])} of 60 problems.")
    assert fields_of(report) == fields_of(SAMPLE) and report["outcome"] == "incomplete"


@pytest.mark.parametrize("refusals, arrives", [(2, True), (None, False)])
def test_a_report_that_is_refused_as_too_large_is_sent_smaller(agent, cloud, webhook, refusals, arrives):
    many_failures(agent)
    webhook.faults.set("*", 413, times=refusals)
    agent.start({"webhook": [{"url": webhook.url, "events": "outcome"}]})
    drain(agent, cloud)
    sizes = [len(request.body) for request in webhook.requests]
    assert sizes == sorted(set(sizes), reverse=True) and 3 <= len(sizes) < 12
    agent.stop()  # That flushes its log.
    assert webhook.posts()[-1]["truncated"] and ("HTTP 413" not in agent.log()) == arrives


def post_of_example(agent, cloud, webhook, name):
    text = re.sub(r'^url = .*', f'url = "{webhook.url}"', (EXAMPLES / f"{name}.toml").read_text(), flags=re.M)
    agent.write_config(text.replace("/etc/lastcall", str(agent.root)))
    agent.write_config(webhook.url, f"{name}.url")
    many_failures(agent, 3)
    drain(agent.start(), cloud)
    assert {request.headers["Content-Type"] for request in webhook.requests} == {"application/json"}
    return next(post for post in webhook.posts() if "the outcome is incomplete" in str(post))


def test_the_pagerduty_example_is_an_events_v2_trigger(agent, cloud, webhook):
    post = post_of_example(agent, cloud, webhook, "pagerduty")
    assert len(webhook.requests) == 1 and set(post) == {"routing_key", "event_action", "dedup_key", "payload"}
    payload = post["payload"]
    assert post["event_action"] == "trigger" and len(post["dedup_key"]) <= 255
    assert len(payload["summary"]) <= 1024 and cloud.instance.id in payload["source"]
    assert payload["severity"] in ("critical", "error", "warning", "info")
    assert len(json.loads(payload["custom_details"]["problems"])) == 3


def test_the_teams_example_is_a_message_with_an_adaptive_card(agent, cloud, webhook):
    post = post_of_example(agent, cloud, webhook, "teams")
    [attachment] = post["attachments"]
    assert (post["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert attachment["content"]["type"] == "AdaptiveCard"
    assert attachment["content"]["body"][0]["inlines"][0]["text"].startswith(cloud.instance.id)


def test_the_discord_example_is_a_message_that_mentions_nobody(agent, cloud, webhook):
    post = post_of_example(agent, cloud, webhook, "discord")
    assert 0 < len(post["content"]) <= 2000 and post["allowed_mentions"] == {"parse": []}


def test_send_test_reaches_each_receiver_whatever_its_filters(agent, cloud, webhook):
    webhook.faults.set("/broken", 401)
    agent.configure({"eventbridge.bus": "default", "webhook": [
        {"url": webhook.url, "outcomes": "forced"}, {"url": webhook.url + "/slack", "format": "slack"},
        {"url": webhook.url + "/broken"}]})
    assert "test-report" not in [check["id"] for check in examine(agent)]
    assert not webhook.requests and not cloud.events.entries

    checks = [check for check in examine(agent, "--send-test") if check["id"] == "test-report"]
    assert [check["level"] for check in checks] == ["ok", "ok", "fail", "ok"]
    assert checks[2]["message"] == "webhook 3 did not take the test report: HTTP 401"
    [entry], [report] = cloud.events.entries, cloud.events.reports()
    assert entry["DetailType"] == "lastcall test" and fields_of(report) == fields_of(SAMPLE)
    assert report in webhook.posts("test") and {"text": report["summary"]} in webhook.posts()


def test_send_test_with_no_receiver_says_so(agent):
    assert examine(agent, "--send-test")("test-report")["level"] == "warn"
