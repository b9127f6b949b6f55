"""The default configuration, man page and completions say what the binary does."""
import re
import shlex
import tomllib

import pytest

from harness.packages import PACKAGING, install_shared_files, output
from harness.tools import require_tool

SHARE = PACKAGING / "share"
COMMANDS = ["run", "status", "drain", "resume", "reload", "hold", "wait", "drill", "report", "doctor",
            "policy", "config"]


def uncommented(examples):
    """The default configuration with its settings switched on."""
    lines = (SHARE / "config.toml").read_text().splitlines()
    return "\n".join(re.sub(r"^#(?=\S)", "", line) for line in lines if examples or "# example" not in line)


def keys(toml):
    return {f"{section}.{key}" for section, table in tomllib.loads(toml).items() if isinstance(table, dict)
            for key in table}


def settings(agent):
    """Each effective value by its key, whatever its origin."""
    return {key: each["value"] for key, each in agent.json("config")["settings"].items()}


def bash_completes(line):
    words = shlex.join(line.split(" "))
    script = (f'. "$0"; COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}; '
              '_lastcall; echo "${COMPREPLY[@]}"')
    return output("bash", "-c", script, SHARE / "lastcall.bash").split()


def test_the_default_configuration_sets_nothing():
    assert not any(tomllib.loads((SHARE / "config.toml").read_text()).values())


def test_its_comments_give_the_real_defaults(agent):
    defaults = settings(agent)
    agent.write_config(uncommented(examples=False))
    assert settings(agent) == defaults


def test_its_examples_are_valid_and_it_leaves_out_no_setting(agent):
    agent.write_config(uncommented(examples=True))
    known = {".".join(key.split(".")[:2]) for key in settings(agent) if key not in ("webhook", "hook")}
    assert known | {"hook.checkpoint"} == keys(uncommented(examples=True))


def test_every_command_is_completed(agent):
    assert set(re.findall(r"^  ([a-z]+)  ", agent.cli("--help", bare=True).stdout, re.M)) == set(COMMANDS)
    assert set(bash_completes("lastcall ")) == {*COMMANDS, "--help", "--version"}
    assert bash_completes("lastcall drill sc") == ["scale-in"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_completed_and_in_the_man_page(agent, command):
    options = set(re.findall(r"--[a-z][a-z-]+", agent.cli(command, "--help", bare=True).stdout))
    assert set(bash_completes(f"lastcall {command} --")) == options
    for option in options:
        assert option.replace("-", r"\-") in (SHARE / "lastcall.1").read_text()
        assert option in (SHARE / "lastcall.zsh").read_text()
        assert f"-l {option[2:]}" in (SHARE / "lastcall.fish").read_text()


@pytest.mark.full
def test_man_zsh_and_fish_read_their_files(tmp_path):
    require_tool("packaging")
    page = output("sh", "-c", 'man --warnings -l "$0" 2>&1', SHARE / "lastcall.1")
    assert "EXIT STATUS" in page and "warning:" not in page
    output("zsh", "-n", SHARE / "lastcall.zsh")
    script = "source $argv[1]; complete -C 'lastcall drill sc'"
    assert output("fish", "--no-config", "-c", script, SHARE / "lastcall.fish",
                  env={"HOME": str(tmp_path), "PATH": "/usr/bin"}).split() == ["scale-in"]


def test_installing_from_source_keeps_the_users_configuration(tmp_path):
    config = install_shared_files(tmp_path) / "etc/lastcall/config.toml"
    assert config.read_text() == (SHARE / "config.toml").read_text()
    config.write_text("# Mine\n")
    install_shared_files(tmp_path)
    assert config.read_text() == "# Mine\n"


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_the_static_build_gets_every_hardening_flag(tmp_path, arch):
    script = tmp_path / "flags.cmake"
    script.write_text(f'include("{PACKAGING}/static/toolchain.cmake")\n'
                      'message(STATUS "${CMAKE_C_FLAGS_INIT}")\n')
    given = output("cmake", f"-DLASTCALL_ARCH={arch}", "-P", script).split()
    rows = [line.split() for line in (PACKAGING / "static/flags").read_text().splitlines()]
    wanted = {flag for row in rows if row[0] in ("all", arch) for flag in row[1:]}
    assert "-fstack-protector-strong" in wanted and wanted <= set(given)
