"""`[hook.NAME]` tables. Their timing is in the simulation."""
import json
import os
import pwd

import pytest

from harness.doctor import examine
from harness.hooks import alive
from harness.waiting import wait_for

NOBODY = pwd.getpwnam("nobody")


def table(agent, name="save", **fields):
    agent.root.chmod(0o755)
    fields = "".join(f"{key} = {json.dumps(value)}\n" for key, value in {"stage": "drain", **fields}.items())
    agent.write_config(f'[hook."{name}"]\n{fields}', f"config.d/{name}.toml")


def printed(agent, name="save"):
    return [line.split(f"hook drain/{name}: ", 1)[1] for line in agent.log().splitlines()
            if f"hook drain/{name}: " in line][1:-1]


def test_a_table_runs_among_the_scripts_in_name_order_with_no_shell(agent):
    agent.hook("drain", "echo first", "10-a"), agent.hook("drain", "echo last", "30-c")
    table(agent, "20-b", run=["/usr/bin/printf", "<%s>\\n", "$HOME; *", ""])
    plan = agent.start().json("drain", "--dry-run")
    assert [hook["name"][-4:] for hook in plan["hooks"]] == ["10-a", "20-b", "30-c"]
    assert examine(agent)("hooks")["message"].startswith("3 in ")
    agent.cli("drain")
    agent.wait_log("drained in")
    assert printed(agent, "20-b") == ["<$HOME; *>", "<>"]
    assert agent.log().index(": first") < agent.log().index("<>") < agent.log().index(": last")


@pytest.mark.parametrize("user, ids, home", [
    ("nobody", f"{NOBODY.pw_uid} {NOBODY.pw_gid}", NOBODY.pw_dir), ("1234:5678", "1234 5678", "/")])
def test_a_hook_runs_as_its_user_with_nothing_of_roots(agent, cloud, user, ids, home):
    table(agent, user=user, run=["/bin/sh", "-ec", """
        echo $(id -u) $(id -G) >/dev/stdout
        echo $HOME $AWS_DEFAULT_REGION $PYTHONUNBUFFERED
        grep -c ^CapPrm:.0*$ /proc/self/status
        grep -c accepting_work $LASTCALL_STATUS_FILE"""])
    assert f"as {user}," in agent.start(extra_groups=[4]).cli("drain", "--dry-run").stdout
    agent.cli("drain")
    agent.wait_log("drained in")
    assert printed(agent) == [ids, f"{home} {cloud.region} 1", "1", "1"]


def test_a_hook_of_another_user_dies_with_the_agent(agent):
    table(agent, user="nobody", run=["/bin/sh", "-c", "echo $$; echo; exec sleep 100"])
    agent.start().spawn("drain")
    [pid] = agent.wait_for(lambda: printed(agent))
    agent.kill()
    wait_for(lambda: not alive(pid))


@pytest.mark.parametrize("text", [
    '[hook.10-test]\nstage = "drain"\nuser = "no-such-user"',
    '[hook.10-test]\nstage = "drain"\nusr = "nobody"',
    '[hook.10-test]\nstage = "drain"\nuser = nobody', '[hook.10-test]\nuser = "nobody"',
    '[hook.10-test]\nstage = "post-drain"\nuser = "nobody"',
    '[hook.10-tset]\nstage = "drain"\nuser = "nobody"',
    '[hook.test]\nstage = "drain"\nuser = "nobody"',
    '[hooks.10-test]\nstage = "drain"\nuser = "nobody"', '[hook.10-test]\nuser = "nobody"'.encode("utf-16"),
], ids=["unknown user", "unknown key", "syntax", "no stage", "wrong stage", "wrong name", "short name",
        "plural", "utf-16"])
def test_a_mistake_never_runs_a_script_as_root(agent, text):
    meant, other = agent.hook("drain"), agent.hook("drain", name="20-other")
    agent.write_config(text, "config.d/options.toml")
    status = agent.start().json("drain", expect=1)
    assert not meant.runs and other.runs
    assert ("hook drain/10-test", "failed") in [(each["name"], each["effect"]) for each in status["problems"]]
    assert agent.cli("doctor", expect=None).returncode != 0


def test_a_program_must_be_trusted_or_its_users_own(agent):
    program = agent.write_config("#!/bin/sh\necho saved\n", "app/save")
    program.chmod(0o700)
    for path in (program, program.parent):
        os.chown(path, NOBODY.pw_uid, -1)
    table(agent, "as-root", run=[str(program)])
    table(agent, "as-another", run=[str(program)], user="1234:1234")
    table(agent, run=[str(program)], user="nobody")
    problems = agent.start().json("drain", expect=1)["problems"]
    assert [(problem["name"], "not trusted" in problem["cause"]) for problem in problems] == [
        ("hook drain/as-another", True), ("hook drain/as-root", True)]
    agent.wait_log("hook drain/save: saved")


@pytest.mark.parametrize("fields, level, said", [
    ({"run": ["/no/such/program"]}, "fail", "/no/such/program"),
    ({"run": ["/etc/passwd"]}, "fail", "not an executable"), ({"timeout": "5s"}, "warn", "there is no "),
    ({"name": "10-test", "run": ["/bin/true"]}, "fail", "rename one"),
    ({"name": "10-test", "user": "nobody"}, "fail", "keeps its user out")])
def test_doctor_finds_a_hook_that_would_not_run(agent, fields, level, said):
    agent.hook("drain").path.chmod(0o711)
    table(agent, **fields)
    check = examine(agent)("hooks")
    assert check["level"] == level and said in check["message"]


def test_the_plan_knows_timeouts_notices_and_parallel_hooks(agent):
    table(agent, "a", run=["/bin/true"], timeout="20s", parallel=True)
    table(agent, "b", run=["/bin/true"], timeout="5s")
    table(agent, "c", run=["/bin/true"], notices=["spot"])
    agent.start()
    times = {notice: [(hook["start_by"], hook["stop_at"]) for hook in
                      agent.json("drain", "--dry-run", "--as", notice, "--within", "2m")["hooks"]]
             for notice in ("spot", "scale-in")}
    assert times == {"spot": [(0, 20), (0, 5), (5, 110)], "scale-in": [(0, 20), (0, 5), (None, None)]}
    assert "only for spot" in agent.cli("drain", "--dry-run").stdout


def test_a_drill_runs_tables_only_with_hooks(agent):
    table(agent, user="nobody", run=["/bin/sh", "-c", "test -r $LASTCALL_STATUS_FILE && id -un"])
    assert "drain/save: nobody" in agent.cli("drill", "spot", "--hooks", "hooks").stdout
    result = agent.cli("drill", "spot")
    assert "drain/save" not in result.stdout and "only with --hooks" in result.stderr
