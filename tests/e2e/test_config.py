"""Configuration: layers, spellings, and what a mistake costs."""
import os
import re

import pytest


def effective(agent, key, *words):
    """The line that `lastcall config` prints for a key."""
    text = agent.cli("config", *words).stdout
    [line] = [line for line in text.splitlines() if re.match(rf"\s*{re.escape(key)}\s", line)]
    return line


def test_the_defaults_are_the_documented_ones(agent):
    agent.config_file.write_text("")
    text = agent.cli("config", "--config", agent.config_file, bare=True).stdout
    for key, value in {
            "agent.state_dir": "/var/lib/lastcall", "agent.run_dir": "/run/lastcall", "agent.reserve": "10s",
            "hooks.dir": "/etc/lastcall/hooks", "hooks.timeout": "1h", "spot.interval": "500ms",
            "scale_in.timeout": "2h", "autoscaling.lifecycle_hooks": "lastcall*", "launch.timeout": "15m",
            "autoscaling.on_failure": "continue", "launch.on_timeout": "abandon", "log.level": "info",
            "rebalance.min_age": "10m", "rebalance.expire": "30m", "kubernetes.enabled": "auto",
            "ecs.agent_endpoint": "http://127.0.0.1:51678", "ecs.stop_timeout": "30s",
            "rebalance.action": "notify"}.items():
        assert re.search(rf"^\s*{key}\s.*{re.escape(value)}.*default", text, re.MULTILINE), key


def test_later_layers_win_and_each_value_names_its_source(agent):
    agent.write_config('[agent]\nreserve = "11s"\n[hooks]\ntimeout = "12s"\n[spot]\ninterval = "1s"\n')
    agent.write_config('hooks.timeout = "14s"\n', "config.d/20-b.toml")
    agent.write_config('hooks.timeout = "13s"\nspot.interval = "2s"\n', "config.d/10-a.toml")
    agent.write_config('hooks.timeout = "15s"\n', "config.d/30-c.toml.rpmsave")
    assert re.search(r"11s.*config\.toml", effective(agent, "agent.reserve"))
    assert re.search(r"14s.*20-b\.toml", effective(agent, "hooks.timeout"))
    assert re.search(r"3s.*--set", effective(agent, "spot.interval", "--set", "spot.interval=3s"))
    assert "20-b.toml" in str(agent.json("config"))


@pytest.mark.parametrize("written, read", [
    ('"500ms"', "500ms"), ('"90s"', "1m30s"), ('"1h30m"', "1h30m"), ("45", "45s"), ('"45"', "45s"),
    ('"2M"', "2m")])
def test_durations(agent, written, read):
    agent.write_config(f"hooks.timeout = {written}\n")
    assert re.search(rf"\b{read}\b", effective(agent, "hooks.timeout"))


def test_set_takes_lists_booleans_and_bare_words(agent):
    assert re.search(r"a\.service.*b\.service", effective(
        agent, "systemd.units", "--set", 'systemd.units=["a.service", "b.service"]'))
    assert "false" in effective(agent, "kubernetes.force", "--set", "kubernetes.force=false")
    assert "drain" in effective(agent, "rebalance.action", "--set", "rebalance.action=drain")


CLEAN = '# Café\n[rebalance]\naction = "drain"\n[load_balancer]\nenabled = "auto"\n[log]\nlevel = "debug"\n'


@pytest.mark.parametrize("content", [
    CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    CLEAN.replace("drain", "Drain").replace("auto", "AUTO").replace("debug", "DEBUG").encode()],
    ids=["notepad", "letter case"])
def test_another_spelling_reads_like_a_clean_file(agent, content):
    agent.write_config(CLEAN)
    clean = agent.cli("config").stdout
    agent.write_config(content)
    assert agent.cli("config").stdout == clean


def test_utf16_is_refused_with_its_fix(agent):
    """TOML is UTF-8."""
    agent.write_config(CLEAN.encode("utf-16"))
    result = agent.cli("config", expect=2)
    assert "save the file as UTF-8" in result.stderr


@pytest.mark.parametrize("text, fix", [
    ('[spot]\nintervall = "1s"', "did you mean spot.interval?"),
    ('\nrebalence.action = "drain"', "rebalance"),
    ('[rebalance]\naction = "drian"', "drain"),
    ('[hooks]\ntimeout = "5 fortnights"', "hooks.timeout"),
    ('[hooks]\ntimeout = -1', "hooks.timeout"),
    ('[hooks]\ntimeout = "99999999999999999999h"', "hooks.timeout"),
    ('[spot]\ninterval = 0', "spot.interval"),
    ('[kubernetes]\nforce = 3', "true"),
    ('[systemd]\nunits = [1]', "systemd.units"),
    ('[[webhook]]\nurl = "file:///etc/passwd"', "http"),
    ('[spot]\ninterval = "1s', "")], ids=lambda value: value.strip().replace("\n", " "))
def test_a_mistake_is_named_with_file_line_and_fix(agent, text, fix):
    agent.write_config(text + "\n", "config.d/10-group.toml")
    result = agent.cli("config", expect=2)
    assert "10-group.toml:2" in result.stderr and fix in result.stderr


def test_all_mistakes_are_named_at_once(agent):
    agent.write_config('spot.intervall = 1\nhooks.timeoutt = 1\n')
    errors = agent.cli("config", expect=2).stderr
    assert "config.toml:1" in errors and "config.toml:2" in errors


def test_a_mistake_in_set_is_named(agent):
    errors = agent.cli("config", "--set", "spot.intervall=1s", expect=2).stderr
    assert "did you mean spot.interval?" in errors


@pytest.mark.parametrize("spoil", [
    lambda path: None, lambda path: path.mkdir(0o755), lambda path: os.mkfifo(path, 0o644),
    lambda path: path.write_text("#\n" * 9_000_000), lambda path: path.write_text("a = " + "[" * 50000),
    lambda path: path.write_text("a." * 30000 + "a = 1"), lambda path: path.write_bytes(bytes(range(256)))],
    ids=["missing", "folder", "pipe", "huge", "nested", "dotted", "binary"])
def test_a_named_file_that_cannot_be_read_is_refused(agent, spoil):
    agent.config_file.unlink()
    spoil(agent.config_file)
    assert "config.toml" in agent.cli("config", expect=2).stderr


def test_a_file_that_the_user_may_not_read_is_named_once(agent):
    secret = agent.write_config("", "config.d/secret.toml")
    secret.chmod(0)
    agent.launcher = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    assert agent.cli("config", expect=2).stderr == f"lastcall: {secret}: Permission denied\n"


def test_run_skips_a_bad_key_and_keeps_the_rest(agent, cloud):
    agent.write_config('spot.intervall = "1s"\nhooks.env.KEPT = "yes"\n')
    hook = agent.hook("drain")
    cloud.imds.spot()
    status = agent.start().wait_phase("drained")
    assert hook.wait().env["KEPT"] == "yes"
    assert "intervall" in str(status["config_errors"])
    assert "intervall" in agent.cli("status", expect=None).stdout


def test_run_skips_a_file_that_cannot_be_parsed_and_keeps_the_others(agent, cloud):
    agent.write_config("[hooks\n")
    agent.write_config('hooks.env.KEPT = "yes"\n', "config.d/10-group.toml")
    hook = agent.hook("drain")
    cloud.imds.spot()
    assert "config.toml" in str(agent.start().wait_phase("drained")["config_errors"])
    assert hook.wait().env["KEPT"] == "yes"


def test_with_a_bad_key_nothing_is_abandoned(agent, cloud):
    cloud.group.add_hook()
    agent.hook("drain", "exit 1")
    cloud.group.scale_in()
    agent.start({"autoscaling.on_failure": "abandon", "spot.intervall": "1s"})
    assert cloud.instance.wait_result() == "CONTINUE"
