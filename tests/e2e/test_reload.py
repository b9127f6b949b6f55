"""`lastcall reload`, SIGHUP and `config_stale`."""
import signal

import pytest

from harness.doctor import examine
from harness.metrics import Metrics
from harness.webhook import Webhook


def stale(agent):
    return agent.json("status")["config_stale"]


@pytest.mark.parametrize("how", ["command", "SIGHUP"])
def test_a_reload_applies_the_files_in_the_same_process(agent, cloud, how):
    hook = agent.hook("drain")
    assert not stale(agent.start())
    agent.write_config('hooks.env.QUEUE = "jobs"\n', "config.d/queue.toml")
    assert stale(agent) and "lastcall reload" in agent.cli("status").stdout
    assert examine(agent)("service")["fix"] == "lastcall reload"

    if how == "command":
        assert "hooks.env" in agent.cli("reload").stdout
        agent.wait_status(config_stale=False)
    else:
        agent.process.send_signal(signal.SIGHUP)
    agent.wait_for(lambda: not stale(agent))
    cloud.imds.spot()
    assert hook.wait().env["QUEUE"] == "jobs"


def test_a_comment_is_no_change_and_a_new_webhook_url_is(agent):
    agent.start({"webhook": [{"url": "http://127.0.0.1:9/first"}]})
    agent.write_config("# Nothing yet\n", "config.d/empty.toml")
    assert not stale(agent)
    agent.configure({"webhook": [{"url": "http://127.0.0.1:9/second"}]})
    assert stale(agent)
    assert "second" not in agent.cli("reload").stdout + agent.log()


@pytest.mark.parametrize("text, said", [
    ('hooks.env.QUEUE = "new"\nspot.intervall = "1s"\n', "did you mean spot.interval"),
    ('hooks.env.QUEUE = "new"\nagent.reserve = "1', "in quotes"),
    ('hooks.env.QUEUE = "new"\nagent.reserve = "soon"\n', "expected a duration")],
    ids=["unknown key", "cut off", "bad value"])
def test_a_bad_file_changes_nothing_and_is_named_with_its_line_and_fix(agent, cloud, text, said):
    hook = agent.hook("drain")
    agent.start({"hooks.env.QUEUE": "old"})
    agent.write_config(text)
    refusal = agent.cli("reload", expect=2).stderr
    assert "config.toml:2" in refusal and said in refusal
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for(lambda: agent.log().count("config.toml:2") == 2)
    status = agent.json("status")
    assert status["config_stale"] and not status["config_errors"]
    cloud.imds.spot()
    assert hook.wait().env["QUEUE"] == "old"


def test_a_file_that_is_still_being_written_is_refused_though_it_is_valid_so_far(agent):
    agent.start({"agent.observe_only": True})
    with open(agent.config_file, "w") as file:
        assert "config.toml: it is still being written" in agent.cli("reload", expect=2).stderr
        assert agent.json("status")["observe_only"]
        file.write("agent.observe_only = true\n")
    assert agent.json("reload")["changed"] == []


def test_a_reload_ends_the_caution_of_a_bad_start(agent):
    agent.write_config("spot.intervall = 1\n")
    assert agent.start().json("status")["config_errors"] and not stale(agent)
    agent.write_config("")
    agent.cli("reload")
    assert agent.json("status")["config_errors"] == []


def test_in_a_drain_it_returns_at_once_and_applies_after_the_outcome(agent, cloud):
    running, last, resume = agent.hook("drain", blocking=True), agent.hook("post-drain"), agent.hook("resume")
    command = agent.start({"hooks.env.QUEUE": "old"}).spawn("drain")
    running.wait()
    agent.configure({"hooks.env.QUEUE": "new"})
    assert agent.json("reload")["deferred"] and stale(agent)

    running.release()
    agent.finish(command)
    agent.wait_status(phase="drained", config_stale=False)
    agent.cli("resume")
    assert (len(running.runs), last.wait().env["QUEUE"], resume.wait().env["QUEUE"]) == (1, "old", "new")


def test_the_environment_needs_a_restart_and_the_rest_is_applied(agent):
    agent.start()
    agent.write_config("HTTPS_PROXY=http://127.0.0.1:9\n", "environment")
    agent.configure({"agent.observe_only": True})
    said = " ".join(agent.cli("reload").stdout.split())
    assert "needs a restart" in said and "/environment" in said
    status = agent.json("status")
    assert status["observe_only"] and status["config_stale"] and status["needs_restart"]
    agent.restart()
    assert not stale(agent)


@pytest.mark.parametrize("key", ["agent.run_dir", "agent.state_dir"])
def test_a_folder_needs_a_restart(agent, key):
    agent.configure({"agent.state_dir": agent.state_dir, "agent.run_dir": agent.run_dir})
    agent.options = lambda: ["--config", agent.config_file]
    agent.start({"kubernetes.enabled": False, "ecs.enabled": False, "hooks.dir": agent.hooks.folder})
    agent.configure({key: agent.root / "elsewhere"})
    result = agent.cli("reload", expect=None)
    said = " ".join((result.stdout + result.stderr).split())
    assert key in said and "needs a restart" in said
    assert not (agent.root / "elsewhere").exists()


def test_a_workload_that_a_reload_turns_on_is_drained(agent, cloud):
    targets = cloud.elb.add_target_group()
    agent.start({"load_balancer.enabled": False}).configure({"load_balancer.enabled": True})
    agent.cli("reload")
    agent.cli("drain")
    assert not targets.ports(cloud.instance.id)


def test_a_workload_that_a_reload_takes_out_is_still_undone(agent, cloud):
    """Even the address of the ECS agent is gone from the new settings."""
    targets, ecs = cloud.elb.add_target_group(), cloud.add_ecs()
    agent.start({"ecs.agent_endpoint": ecs.url}).cli("drain")
    assert ecs.status == "DRAINING"
    agent.configure({"ecs.agent_endpoint": "http://127.0.0.1:9", "ecs.enabled": False,
                     "load_balancer.enabled": False})
    agent.cli("reload")
    agent.cli("resume")
    agent.wait_phase("watching")
    assert ecs.status == "ACTIVE" and targets.ports(cloud.instance.id) == [80]


def test_a_report_that_is_being_retried_follows_its_webhook(agent, cloud, webhook):
    with Webhook() as newcomer:
        webhook.faults.set("*", 503)
        agent.start({"webhook": [{"url": webhook.url}]})
        cloud.imds.rebalance()
        agent.wait_for(webhook.posts)
        agent.configure({"webhook": [{"url": newcomer.url}, {"url": webhook.url}]})
        agent.cli("reload")
        webhook.faults.heal()
        agent.wait_for(lambda: any(request.status == 200 for request in webhook.requests))
        assert not newcomer.posts()


def test_metrics_and_the_log_follow_a_reload(agent):
    first = Metrics(agent)
    agent.start()
    assert first.samples()
    second = Metrics(agent)
    agent.configure({"log.format": "json"})
    agent.cli("reload")
    assert second.samples()["config_stale"] == 0
    with pytest.raises(ConnectionRefusedError):
        first.connect()
    agent.wait_log('"message":"reloaded: log.format, metrics.listen"')


def test_a_reload_finds_a_lifecycle_hook_that_was_added(agent, cloud):
    def hooks():
        return agent.json("status")["protection"]["lifecycle_hooks"]

    agent.start().wait_for(lambda: hooks() == [])
    cloud.group.add_hook()
    agent.cli("reload")
    agent.wait_for(hooks)


def test_with_no_agent_there_is_nothing_to_reload(agent):
    assert "not running" in agent.cli("reload", expect=1).stderr


def test_a_reload_finds_a_target_group_that_was_attached(agent, cloud):
    agent.start().wait_for(lambda: cloud.calls("DescribeAutoScalingGroups", "ok"))
    cloud.elb.add_target_group()
    agent.cli("reload")
    agent.wait_for(lambda: "target group web" in agent.cli("status").stdout)


def test_an_address_that_cannot_be_served_fails_the_command(agent, webhook):
    agent.start().configure({"metrics.listen": f"127.0.0.1:{webhook.port}"})
    assert "metrics.listen" in agent.cli("reload", expect=1).stderr


def test_status_says_that_the_files_have_become_invalid(agent):
    agent.start().write_config("spot.interval = ", "config.d/bad.toml")
    assert agent.json("status")["config_invalid"] and "a new error" in agent.cli("status").stdout
