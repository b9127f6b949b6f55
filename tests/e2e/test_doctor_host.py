"""What doctor says of the host and its permissions, and that it changes nothing."""
import os
import shlex
import subprocess

import pytest

from harness.doctor import GROUP_IDS, commands, examine, mixed
from harness.imds import CREDENTIALS, ROLES
from harness.waiting import wait_for

pytest_plugins = "harness.doctor"
pytestmark = pytest.mark.usefixtures("group")
# Doctor looks at every process on the machine, so these two must not run side by side.
reads_processes = pytest.mark.xdist_group("doctor-processes")


@pytest.fixture
def equipped(agent, cloud):
    """A host that needs every permission. Returns its target group."""
    cloud.add_ecs().add_task("web")
    agent.configure({"ecs.agent_endpoint": cloud.ecs.url})
    return cloud.elb.add_target_group()


@reads_processes
def test_a_sound_host_passes_every_check(agent, equipped, engine):
    agent.hook("drain")
    checks = examine(agent.start())
    assert not checks.ids("warn", "fail", "skip")
    assert {"metadata", "clock", "config", "hooks", "service", "credentials", "ecs"} <= set(checks.ids("ok"))


def test_doctor_changes_nothing_even_while_a_hook_is_open(agent, cloud, equipped):
    agent.hook_every_stage()
    cloud.group.launch()
    examine(agent)
    action = cloud.instance.action("lastcall-launch")
    assert not action.heartbeats and not action.result
    assert cloud.ecs.status == "ACTIVE" and not cloud.ecs.tasks[0].told
    assert equipped.ports(cloud.instance.id) == [80] and len(equipped.targets()) == 1
    assert not agent.stages_run() and not agent.state_dir.exists() and not agent.run_dir.exists()


@pytest.mark.parametrize("action, level", [
    ("autoscaling:DescribeAutoScalingInstances", "warn"), ("autoscaling:DescribeLifecycleHooks", "warn"),
    ("autoscaling:RecordLifecycleActionHeartbeat", "fail"), ("autoscaling:CompleteLifecycleAction", "fail"),
    ("autoscaling:DescribeAutoScalingGroups", "skip"), ("elasticloadbalancing:DescribeTargetHealth", "fail"),
    ("elasticloadbalancing:DeregisterTargets", "fail"), ("ecs:UpdateContainerInstancesState", "fail"),
    ("ecs:StopTask", "warn"), ("ecs:DescribeContainerInstances", "warn")])
def test_a_denied_action_is_named_and_no_other_is_blamed(agent, cloud, equipped, action, level):
    cloud.api.deny(action)
    checks = examine(agent)
    check = checks("iam:" + action)
    assert check["level"] == level and "lastcall policy" in check["fix"]
    assert [c for c in checks if c["id"].startswith("iam:") and "is denied, so" in c["message"]] == [check]


@pytest.mark.parametrize("trouble", ["throttled", "unreachable", "revoked key"])
def test_a_call_that_iam_never_judged_is_neither_allowed_nor_denied(agent, cloud, equipped, trouble):
    {"throttled": lambda: cloud.api.throttle(*cloud.api.handlers), "unreachable": cloud.api.refuse,
     "revoked key": lambda: setattr(cloud.imds.credentials, "expires", 0)}[trouble]()
    checks = examine(agent)
    assert {check["level"] for check in checks if check["id"].startswith("iam:")} == {"skip"}
    assert checks.group("skip") == GROUP_IDS


def test_credentials_that_aws_refuses_are_not_passed(agent, cloud):
    cloud.imds.credentials.expires = 0
    assert examine(agent)("credentials")["level"] != "ok"


def test_a_host_with_no_role(agent, cloud):
    cloud.imds.withdraw(ROLES)
    cloud.imds.withdraw(CREDENTIALS)
    checks = examine(agent)
    assert checks("credentials")["level"] == "warn" and "instance-profile" in checks("credentials")["fix"]
    assert checks.group("skip") == GROUP_IDS


def test_with_no_metadata_the_rest_is_still_checked(agent, cloud):
    cloud.imds.refuse()
    checks = examine(agent)
    assert [checks(id)["level"] for id in ("metadata", "clock", "hooks")] == ["fail", "skip", "ok"]
    assert checks.group("skip") == GROUP_IDS and "--group" in checks("group-size")["message"]


@pytest.mark.parametrize("skew", [-90, 3600])
def test_a_wrong_clock_is_a_warning_and_hides_nothing(agent, cloud, skew):
    cloud.skew = skew
    checks = examine(agent)
    assert checks("clock")["level"] == "warn" and checks.group("ok") == GROUP_IDS


def test_a_bad_configuration_is_refused_with_its_line_and_the_nearest_key(agent):
    agent.write_config('\nspot.intervall = "1s"\n', "config.d/typo.toml")
    [check] = agent.json("doctor", expect=2)["checks"]
    assert (check["id"], check["level"]) == ("config", "fail")
    assert "typo.toml:2" in check["message"] and "spot.interval" in check["message"].replace("intervall", "")


@pytest.mark.parametrize("spoil, level, said", [
    (lambda path: path.chmod(0o644), "warn", "not executable"),
    (lambda path: path.write_bytes(b"#!/bin/sh\r\ntrue\r\n"), "fail", "CRLF"),
    (lambda path: path.write_bytes(b"\xef\xbb\xbf#!/bin/sh\n"), "fail", "byte order mark"),
    (lambda path: path.write_text("true\n"), "fail", "#!"),
    (lambda path: path.chmod(0o757), "fail", "writ"),
    (lambda path: path.parent.chmod(0o777), "fail", "writ"),
    (lambda path: os.chown(path, 12345, -1), "fail", "12345"),
], ids=["not executable", "crlf", "bom", "no interpreter", "open file", "open folder", "another owner"])
@pytest.mark.parametrize("name", ["10-save", "10 save"])
def test_a_faulty_hook_is_fixed_by_pasting_its_fix(agent, spoil, level, said, name):
    spoil(agent.hook("drain", name=name).path)
    check = examine(agent)("hooks")
    assert check["level"] == level and f"drain/{name}" in check["message"] and said in check["message"]
    subprocess.run(["sh", "-ec", check["fix"]], check=True, cwd=agent.root)
    assert examine(agent)("hooks")["level"] == "ok"


@pytest.mark.parametrize("line, level", [
    ("#!/no/such-shell", "fail"), ("#!/usr/bin/env such-shell", "fail"), ("#! /bin/sh -eu", "ok"),
    ("#!/bin/sh\t-e", "ok"), ("#!/usr/bin/env -S A=1 sh -e", "ok")])
def test_a_hooks_interpreter_must_be_installed(agent, line, level):
    agent.hook("launch").path.write_text(line + "\n")
    check = examine(agent)("hooks")
    assert check["level"] == level and ("such-shell" in check["message"]) == (level == "fail")


def test_a_readme_among_the_hooks_is_no_fault(agent):
    (agent.hook("drain").path.parent / "README.md").write_text("# What these do\n")
    assert examine(agent)("hooks")["level"] == "ok"


def test_no_fix_takes_a_users_folder_from_them(agent):
    home = agent.root / "home"
    script = agent.write_config("#!/bin/sh\n", "home/save")
    script.chmod(0o755)
    os.chown(home, 12345, -1)
    (agent.hook("drain").path.parent / "20-save").symlink_to(script)
    check = examine(agent)("hooks")
    assert check["level"] == "fail" and str(home) in check["message"] and not commands(check["fix"])


def test_a_misspelt_stage_folder_is_named_and_its_fix_renames_it(agent):
    agent.hook("pre-drain").path.parent.rename(agent.hooks.folder / "predrain.d")
    check = examine(agent)("hooks")
    assert check["level"] == "warn" and "did you mean pre-drain.d" in check["message"]
    subprocess.run(["sh", "-ec", check["fix"]], check=True, cwd=agent.root)
    assert examine(agent)("hooks")["message"].startswith("1 in ")


def test_a_script_outside_every_stage_folder_is_named(agent):
    agent.hook("drain").path.rename(agent.hooks.folder / "save")
    assert "hooks/save is ignored" in examine(agent)("hooks")["message"]
    assert "hooks/save is ignored" in agent.start().cli("status").stdout


def test_a_list_that_a_later_file_replaces_is_named(agent):
    agent.write_config('launch.units = ["a.service"]\n', "config.d/10-a.toml")
    agent.write_config('launch.units = ["b.service"]\n', "config.d/20-b.toml")
    check, shown = examine(agent)("config"), agent.cli("config")
    for text in (check["message"], shown.stdout + shown.stderr):
        assert "20-b.toml:1: launch.units replaces the list at" in text and "10-a.toml:1" in text
    assert check["level"] == "warn"


def test_elb_health_checks_are_a_warning(agent, cloud, equipped):
    cloud.group.description["HealthCheckType"] = "ELB"
    assert examine(agent)("elb-health-checks")["level"] == "warn"


def test_an_agent_that_was_killed_is_not_running(agent):
    agent.start().kill()
    check = examine(agent)("service")
    assert check["level"] != "ok" and "systemctl" in check["fix"]


@reads_processes
@pytest.mark.parametrize("program, name", [("lifecycled", "lifecycled"),
                                           ("node-termination-handler", "Node Termination Handler")])
def test_another_handler_on_the_host(agent, program, name):
    (agent.root / program).symlink_to("/bin/sh")
    ready = agent.root / "ready"
    with subprocess.Popen([agent.root / program, "-c", f": > {ready}; read _"], stdin=subprocess.PIPE):
        wait_for(ready.exists)
        check = examine(agent)("other-handler")
    assert check["level"] == "warn" and name in check["message"]


def test_our_lifecycle_hook_with_nothing_to_drain(agent):
    assert "lastcall-terminate" in examine(agent)("idle-hook")["message"]
    agent.hook("drain")
    assert "idle-hook" not in examine(agent).ids("warn")


def test_an_ecs_agent_that_does_not_answer(agent, cloud, equipped):
    cloud.ecs.refuse()
    assert examine(agent)("ecs")["level"] == "fail"


def test_units_with_no_bus_to_stop_them_by(agent):
    agent.configure({"systemd.units": ["app.service"]})
    assert examine(agent)("units")["level"] == "fail"


def test_the_text_has_each_check_and_commands_that_can_be_pasted(agent, cloud):
    cloud.group.hooks.clear()
    cloud.group.name = "it's --" * 12
    cloud.group.description.update(MixedInstancesPolicy=mixed([{"InstanceType": "m7g.large"}]))
    checks, text = examine(agent), agent.cli("doctor", expect=None).stdout
    assert all(f"{check['level']:6}{check['id']}: " in text for check in checks)
    lines = [line.strip() for line in text.replace("\\\n", "").splitlines()]
    printed = [shlex.split(line) for line in lines if line.startswith("aws ")]
    assert len(printed) == 3
    assert printed == [shlex.split(line) for check in checks for line in (check["fix"] or "").splitlines()
                       if line.startswith("aws ")]
