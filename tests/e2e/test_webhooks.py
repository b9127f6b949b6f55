"""Webhooks tell the whole story, are retried, never hold a drain up, and keep their URL secret."""
import pytest

from harness.imds import iso
from harness.metrics import Metrics
from harness.server import Reply
from harness.webhook import Webhook

SECRET = "s3cr3t"


def subscribe(agent, *receivers, format="json"):
    agent.configure({"webhook": [{"url": receiver.url + "/in", "format": format} for receiver in receivers]})
    return agent


def wait_posts(agent, webhook, count, event=None):
    return agent.wait_for(lambda: len(posts := webhook.posts(event)) >= count and posts, f"{count} posts")


def test_json_at_the_notice_the_outcome_and_on_resuming(agent, cloud, webhook):
    drain = agent.hook("drain", "exit 3", name="10-save", blocking=True)
    subscribe(agent, webhook).start().wait_for(lambda: agent.status()["instance"]["group"])
    command = agent.spawn("drain", "--within", "5m")
    wait_posts(agent, webhook, 1)
    drain.release()
    agent.finish(command, expect=1)
    wait_posts(agent, webhook, 2)
    agent.cli("resume")
    notice, outcome, resuming = posts = wait_posts(agent, webhook, 3)

    assert [post["event"] for post in posts] == ["notice", "outcome", "resuming"]
    for post in posts:
        assert set(post) == {"event", "summary", "truncated", "node", "cluster", "labels", *agent.status()}
        assert (post["episode"], post["notice"]) == (drain.wait().env["LASTCALL_EPISODE"], "manual")
        assert post["instance"].items() >= {"id": cloud.instance.id, "type": cloud.instance.type,
                                            "zone": cloud.instance.zone, "region": cloud.region,
                                            "group": cloud.group.name}.items()
    assert notice["outcome"] is None and 0 < notice["seconds_left"] <= 300
    assert outcome["began"] <= outcome["drain_began"] <= outcome["drain_ended"] < outcome["deadline"]
    assert outcome["outcome"] == "incomplete"
    [problem] = outcome["problems"]
    assert (problem["name"], problem["effect"]) == ("hook drain/10-save", "failed")
    assert "3" in problem["cause"]
    assert {(r.method, r.path, r.headers["Content-Type"]) for r in webhook.requests} == {
        ("POST", "/in", "application/json")}


def test_slack_gets_the_same_facts_as_text_that_cannot_ping_anyone(agent, cloud, webhook):
    agent.hook("drain", "exit 3", name="10-<!channel>")
    subscribe(agent, webhook, format="slack").start().wait_for(lambda: agent.status()["instance"]["group"])
    deadline = cloud.imds.spot()
    posts = wait_posts(agent, webhook, 2)
    assert [list(post) for post in posts] == [["text"]] * 2
    outcome, notice = sorted((post["text"] for post in posts), key=lambda text: "drained" not in text)
    for fact in ("spot", cloud.instance.id, cloud.instance.type, cloud.instance.zone, "web &amp; api/blue",
                 agent.status()["episode"]):
        assert fact in notice and fact in outcome
    assert iso(deadline) in notice
    assert "incomplete" in outcome and "10-&lt;!channel&gt;" in outcome and "<" not in outcome


def test_slack_counts_the_problems_that_it_leaves_out(agent, webhook):
    for number in range(23):
        agent.hook("drain", "exit 1", name=f"{number:02}")
    subscribe(agent, webhook, format="slack").start().cli("drain", expect=1)
    text = max((post["text"] for post in wait_posts(agent, webhook, 2)), key=len)
    assert text.count("hook drain/") == 20 and text.endswith("and 3 more")


def test_three_notices_a_blocked_drain_and_a_webhook_that_hangs(agent, cloud, webhook):
    cloud.group.add_hook()
    webhook.faults.set("*", "slow")
    blocked, last = agent.hook("drain", blocking=True), agent.hook("post-drain")
    with Webhook() as sound:
        subscribe(agent, webhook, sound).start().wait_phase("watching")
        cloud.imds.rebalance()
        cloud.group.scale_in()
        blocked.wait()
        cloud.imds.spot(8)
        wait_posts(agent, sound, 3, "notice")
        assert cloud.instance.wait_result() == "CONTINUE" and last.runs
        agent.wait_phase("released")
    assert sorted(post["notice"] for post in sound.posts("notice")) == ["rebalance", "scale-in", "spot"]
    [outcome] = sound.posts("outcome")
    assert (outcome["notice"], outcome["outcome"]) == ("spot", "incomplete")
    assert [problem["name"] for problem in outcome["problems"]] == ["hook drain/10-test"]
    assert {post["episode"] for post in sound.posts() + webhook.posts()} == {agent.status()["episode"]}
    assert webhook.posts("outcome") and not any(request.status for request in webhook.requests)


def test_the_lifecycle_hook_is_completed_after_the_final_report(agent, cloud, webhook):
    cloud.group.add_hook()
    cloud.group.scale_in()
    subscribe(agent, webhook).start()
    cloud.instance.wait_result()
    assert webhook.posts("outcome")
    assert max(request.time for request in webhook.requests) <= cloud.instance.action().closed


@pytest.mark.parametrize("fault", [500, 503, 429, 408, "reset", "truncated"])
def test_a_passing_fault_is_retried_until_the_report_is_taken(agent, cloud, webhook, fault):
    webhook.faults.set("*", fault, times=2)
    cloud.imds.rebalance()
    subscribe(agent, webhook).start()
    wait_posts(agent, webhook, 3)
    agent.wait_polls(count=4)
    assert len(webhook.requests) == 3 and webhook.requests[-1].status == 200


def test_retry_after_is_obeyed(agent, cloud, webhook):
    webhook.faults.set("*", Reply(429, headers={"Retry-After": "3"}), times=1)
    cloud.imds.rebalance()
    wait_posts(subscribe(agent, webhook).start(), webhook, 2)
    assert webhook.requests[1].time - webhook.requests[0].time >= 2.9


@pytest.mark.parametrize("status", [302, 400, 403, 404])
def test_a_refusal_is_logged_and_neither_retried_nor_followed(agent, cloud, webhook, status):
    webhook.faults.set("/in", Reply(status, headers={"Location": webhook.url + "/elsewhere"}))
    cloud.imds.rebalance()
    subscribe(agent, webhook).start().wait_log(f"webhook 1: the notice report failed: HTTP {status}")
    agent.wait_polls(count=4)
    assert len(webhook.requests) == 1


def test_reports_outlast_an_outage_and_a_restart(agent, webhook):
    webhook.faults.set("*", Reply(503, headers={"Retry-After": "10"}))
    subscribe(agent, webhook).start().cli("drain")
    agent.wait_log("the notice report failed")
    agent.wait_log("the outcome report failed")
    agent.stop()
    webhook.faults.heal()
    webhook.requests.clear()
    posts = wait_posts(agent.start(), webhook, 2)
    assert sorted(post["event"] for post in posts) == ["notice", "outcome"]


def test_a_late_report_is_about_its_own_episode(agent, webhook):
    failing = agent.hook("drain", "exit 1")
    webhook.refuse()
    first = subscribe(agent, webhook).start().json("drain", expect=1)["episode"]
    agent.cli("resume")
    agent.wait_phase("watching")
    failing.path.unlink()
    second = agent.json("drain")["episode"]
    webhook.listen()
    outcomes = {post["episode"]: post["outcome"] for post in wait_posts(agent, webhook, 2, "outcome")}
    assert outcomes == {first: "incomplete", second: "clean"}


@pytest.mark.parametrize("fault", ["echo", "reset", "refused", "no tls"])
def test_the_url_appears_nowhere(agent, cloud, webhook, fault):
    scheme = "https" if fault == "no tls" else "http"
    url = f"{scheme}://user:{SECRET}@127.0.0.1:{webhook.port}/services/{SECRET}?token={SECRET}"
    webhook.faults.set("*", Reply(500, f"cannot POST {url}") if fault == "echo" else "reset")
    if fault == "refused":
        webhook.refuse()
    hook = agent.hook("drain")
    metrics = Metrics(agent)
    agent.start({"webhook": [{"url": url}], "log.level": "debug"})
    shown = [agent.cli("drain", "--dry-run").stdout, agent.cli("drain").stdout]
    agent.wait_log("webhook 1: the notice report failed")
    for words in (["status"], ["status", "--json"], ["config"], ["config", "--json"], ["doctor"]):
        result = agent.cli(*words, expect=None)
        shown.append(result.stdout + result.stderr)
    shown += [agent.log(), metrics.text(), agent.status_file.read_text(), agent.journal_file.read_text(),
              str(hook.wait().env), str(webhook.posts())]
    secrets = (SECRET, cloud.imds.credentials.secret, cloud.imds.credentials.token)
    assert not [text for text in shown if any(secret in text for secret in secrets)]


@pytest.mark.parametrize("text", [
    f'[[webhook]]\nurl = "htps://example.com/{SECRET}"', f'[[webhook]]\nurl = "https://example.com/{SECRET}',
    f'[[webhook]]\nurl = https://example.com/{SECRET}', f'[[webhook]]\nulr = "https://example.com/{SECRET}"',
    f'webhook = "https://example.com/{SECRET}"', f'[[webhooks]]\nurl = "https://example.com/{SECRET}"',
    f'[webhook]\nurl = "https://example.com/{SECRET}"\nformat = 1'],
    ids=["scheme", "open quote", "no quotes", "misspelt key", "bare string", "misspelt table", "format"])
def test_a_mistake_near_the_url_does_not_quote_it(agent, text):
    agent.write_config(text + "\n", "config.d/webhook.toml")
    result = agent.cli("config", expect=2)
    agent.start().wait_log("webhook.toml")
    assert SECRET not in result.stdout + result.stderr + agent.log() + agent.status_file.read_text()


def test_a_receiver_that_takes_six_seconds_gets_each_report_once(agent, cloud, webhook):
    webhook.latency = 6
    cloud.imds.rebalance()
    subscribe(agent, webhook).start().wait_for(lambda: webhook.requests and webhook.requests[0].status)
    agent.wait_polls(count=3)
    assert len(webhook.posts()) == 1


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff  {}\r\n\r\n"], ids=["bare", "line", "windows"])
def test_a_url_file_reads_as_people_save_it_and_stays_secret(agent, cloud, webhook, form):
    file = agent.write_config(form.format(f"{webhook.url}/{SECRET}"), "hook.url")
    agent.start({"webhook": [{"url_file": file}]})
    cloud.imds.spot()
    wait_posts(agent, webhook, 1)
    assert webhook.requests[0].path == f"/{SECRET}"
    assert SECRET not in agent.log() + agent.cli("config").stdout + agent.cli("status").stdout


def test_a_reload_reads_a_url_file_again(agent, cloud, webhook):
    file = agent.write_config(webhook.url + "/old", "hook.url")
    agent.start({"webhook": [{"url_file": file}]})
    file.write_text(webhook.url + "/new")
    assert agent.json("status")["config_stale"]
    agent.cli("reload")
    cloud.imds.spot()
    wait_posts(agent, webhook, 1)
    assert webhook.requests[0].path == "/new"


@pytest.mark.parametrize("content, mode, fields, message", [
    ("", 0o600, {}, "to hold one URL"),
    (SECRET, 0o600, {}, "to hold one URL"),
    (f"https://a/{SECRET}\nhttps://b/", 0o600, {}, "to hold one URL"),
    (f"https://a/{SECRET}".encode("utf-16"), 0o600, {}, "in UTF-8"),
    (f"https://a/{SECRET * 2000}", 0o600, {}, "larger than"),
    (f"https://a/{SECRET}", 0o666, {}, "not trusted"),
    ("https://a/", 0o600, {"url": f"https://a/{SECRET}"}, "remove one"),
    ("", 0o600, {"url_file": f"https://a/{SECRET}"}, "a URL goes in url"),
    ("", 0o600, {"url_file": [f"https://a/{SECRET}"]}, "an absolute path"),
    ("", 0o600, {"url_file": f"example.com/{SECRET}"}, "an absolute path"),
    ("", 0o600, {"url_file": "/no/such/file"}, "/no/such/file")], ids=lambda each: str(each)[:20])
def test_a_bad_url_file_is_named_and_never_quoted(agent, content, mode, fields, message):
    file = agent.write_config(content, "hook.url")
    file.chmod(mode)
    agent.configure({"webhook": [{"url_file": file, **fields}]})
    error = agent.cli("config", expect=2).stderr
    assert "url_file" in error and message in error and SECRET not in error
