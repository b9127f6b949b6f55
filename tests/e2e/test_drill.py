"""Drills: the real agent against its built-in cloud."""
import json

import pytest

SCENARIOS = {"spot": ("drained", "spot"), "scale-in": ("released", "scale-in"),
             "rebalance": ("released", "scale-in"), "kubernetes": ("drained", "spot"),
             "ecs": ("drained", "spot"), "launch": ("watching", None),
             "hold": ("released", "scale-in"), "maintenance": ("drained", "maintenance"),
             "shutdown": ("drained", "shutdown")}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_drill_ends_with_its_status_and_touches_nothing_of_the_host(agent, cloud, scenario):
    hooks = agent.hook_every_stage()
    status = agent.json("drill", scenario)
    assert (status["version"], status["phase"], status["notice"]) == (1, *SCENARIOS[scenario])
    assert not cloud.imds.requests and not cloud.api.requests
    assert not any(hook.runs for hook in hooks.values())
    assert not agent.state_dir.exists() and not agent.run_dir.exists()


@pytest.mark.parametrize("scenario, story", [
    ("spot", ["spot", "left", "drain", "clean"]),
    ("scale-in", ["scale-in", "heartbeat", "clean", "continue"]),
    ("hold", ["starts its job", "takes no job", "): gone", "clean", "continue"])])
def test_the_timeline_tells_the_story(agent, scenario, story):
    text = agent.cli("drill", scenario, bare=True).stdout
    assert [word for word in story if word not in text.lower()] == []
    assert "\x1b" not in text and len(text.splitlines()) < 40


def test_a_drill_runs_the_users_hooks_on_request_and_says_so(agent):
    hooks = agent.hook_every_stage()
    text = agent.cli("drill", "spot", "--hooks", "hooks", bare=True).stdout
    assert "hooks" in text.split("drain/10-test")[0] and "drain/10-test" in text
    for stage in ("notice", "pre-drain", "drain", "post-drain"):
        [run] = hooks[stage].runs
        assert (run.env["LASTCALL_DRILL"], run.env["LASTCALL_NOTICE"]) == ("1", "spot")


def test_a_hook_that_outlasts_the_window_fails_the_drill(agent):
    agent.hook("drain", blocking=True)
    result = agent.cli("drill", "spot", "--hooks", agent.hooks.folder, "--within", "5s", "--json", expect=1)
    status = json.loads(result.stdout)
    assert status["outcome"] == "incomplete"
    assert "hook drain/10-test" in [problem["name"] for problem in status["problems"]]


def test_a_hooks_folder_that_does_not_exist_is_bad_usage(agent):
    assert "nowhere" in agent.cli("drill", "spot", "--hooks", "nowhere", expect=2).stderr


@pytest.mark.parametrize("options, named", [
    (["--config", "/nonexistent"], "/nonexistent"), (["--set", "nonsense=1"], "nonsense"),
    (["--set", "agent.reserve=soon"], "agent.reserve")])
def test_bad_settings_are_refused(agent, options, named):
    result = agent.cli("drill", "spot", *options, bare=True, expect=2)
    assert named in result.stderr and not result.stdout


def test_settings_are_used_or_named_as_unused(agent):
    hook = agent.hook("drain")
    result = agent.cli("drill", "spot", "--hooks", "hooks", "--set", "hooks.env.QUEUE=jobs",
                       "--set", 'systemd.units=["app.service"]', bare=True)
    assert hook.runs[0].env["QUEUE"] == "jobs"
    assert "does not use systemd.units" in result.stderr


def test_a_hooks_folder_with_no_stage_in_it_is_bad_usage(agent):
    hook = agent.hook("drain")
    result = agent.cli("drill", "spot", "--hooks", hook.path.parent, bare=True, expect=2)
    assert "10-test is ignored" in result.stderr and "no hook script" in result.stderr and not hook.runs


def test_drills_run_side_by_side_behind_a_proxy_and_leave_nothing(agent, webhook):
    scratch = agent.root / "scratch"
    scratch.mkdir(0o700)
    agent.env.update(TMPDIR=str(scratch), http_proxy=webhook.url, ALL_PROXY=webhook.url)
    for drill in [agent.spawn("drill", "scale-in", "--json") for _ in range(2)]:
        assert json.loads(agent.finish(drill).stdout)["phase"] == "released"
    assert not webhook.requests
    assert not list(scratch.iterdir())
