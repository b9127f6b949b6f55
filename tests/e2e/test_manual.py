"""The manual, as the packages carry it, agrees with the program and with itself."""
import json
import re
import shlex

import pytest

from harness.packages import install_shared_files

CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    return install_shared_files(tmp_path_factory.mktemp("manual")) / "usr/share"


@pytest.fixture(scope="module")
def pages(share):
    return {page: page.read_text() for page in (share / "doc/lastcall").rglob("*.md")}


def text_of(pages, name):
    return next(text for page, text in pages.items() if page.name == name)


def blocks(pages, language):
    return [code for text in pages.values() for kind, code in CODE_BLOCK.findall(text) if kind == language]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme(pages):
    broken = []
    for page, text in pages.items():
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or anchor and anchor not in anchors(target.read_text()):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", text_of(pages, "README.md")))
    assert listed | {"README.md"} == {page.name for page in pages}


def test_the_configuration_page_has_each_key_with_its_default(agent, pages):
    table = text_of(pages, "configuration.md").partition("## Keys")[2].partition("\n## ")[0]
    documented = {key.strip("[]").removesuffix(".NAME"): default.strip()
                  for key, default in re.findall(r"^\| `(\S+)` \|(.*?)\|", table, re.M)}
    printed = agent.cli("config", "--json", "--config", agent.config_file, bare=True).stdout
    real = json.loads(printed)["settings"]
    assert set(documented) == set(real)
    for key, setting in real.items():
        value = setting["value"]
        if value not in (None, [], {}) or documented[key].startswith("`"):
            assert documented[key] == f"`{value if isinstance(value, str) else json.dumps(value)}`", key


def test_every_example_of_configuration_is_valid(agent, pages):
    url_file = agent.write_config("https://hooks.example.com/\n", "pager.url")
    examples = blocks(pages, "toml")
    assert len(examples) > 10
    for example in examples:
        agent.write_config(example.replace("/etc/lastcall/pager.url", str(url_file))
                           .replace('user = "app"', 'user = "nobody"'))
        agent.cli("config")


def test_every_command_in_an_example_has_the_options_that_it_is_given(agent, pages):
    commands = [shlex.split(found, comments=True) for code in blocks(pages, "sh")
                for found in re.findall(r"^ *(?:sudo )?lastcall (.*?)(?: -- .*)?$", code, re.M)]
    assert len(commands) > 30
    for command, *words in commands:
        known = re.findall(r"--[a-z-]+", agent.cli(command, "--help", bare=True).stdout)
        assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= set(known), command


def test_each_variable_of_a_hook_script_is_in_the_manual_and_the_man_page(agent, pages, share):
    hook = agent.hook("drain")
    agent.start().cli("drain", "--as", "spot")
    given = {name for name in hook.wait().env if name.startswith("LASTCALL_")} | {"LASTCALL_DRILL"}
    for text in (text_of(pages, "hooks.md"), (share / "man/man1/lastcall.1").read_text()):
        assert set(re.findall(r"LASTCALL_[A-Z_]+", text)) == given


def test_each_drill_is_in_the_manual_and_the_man_page(agent, pages, share):
    drills = re.search(r"choose from (.*)", agent.cli("drill", "none", bare=True, expect=2).stderr)[1]
    man_page = (share / "man/man1/lastcall.1").read_text().replace("\\-", "-")
    listed = re.search(r"The drills are (.*?)\.", text_of(pages, "hooks.md"), re.S)[1]
    for text in (listed, re.search(r"The scenarios are\n\.BR (.*)", man_page)[1]):
        assert set(re.findall(r"[a-z-]+", text)) - {"and"} == set(re.findall(r"[a-z-]+", drills))
