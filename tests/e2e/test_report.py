"""`lastcall report`: how episodes are counted, what it advises, and what it reads."""
import json
import random
import time

import pytest

from harness.reports import NIGHT, Episode, blocked, in_envelope, lines, problem
from harness.tools import REPOSITORY

OTHER_POOLS = [("c7g.large", "eu-west-1b"), ("r7g.large", "eu-west-1c"), ("m6g.large", "eu-west-1a")]


@pytest.fixture
def report(agent):
    """Runs the command on lines or bytes, and returns its JSON, or with `text` its whole result."""
    def run(content, *options, text=False, expect=0):
        path = agent.write_config(content if isinstance(content, bytes) else "\n".join(content), "reports")
        done = agent.cli("report", path, *options, *([] if text else ["--json"]), bare=True, expect=expect)
        return done if text else json.loads(done.stdout)
    return run


def kinds(summary):
    counts = {**summary["outcomes"],
              **{key: summary[key] for key in ("cancelled", "not_drained", "left_out")}}
    return {key: count for key, count in counts.items() if count}


def night():
    """Of 40 hosts, 24 are in one pool. A budget and a hook are often late, and recommendations come early."""
    episodes = []
    for number in range(40):
        pool = ("m7g.large", "eu-west-1a") if number % 5 < 3 else OTHER_POOLS[number % 3]
        episode = Episode(number, NIGHT + number * 500, pool).notice("rebalance", "notify")
        episodes.append(episode)
        if number % 10 == 9:
            continue
        episode.notice(after=200 + number)
        if number % 4 == 0:
            episode.outcome("forced", blocked(f"shop/db-{number % 3}", "db"), after=80)
        elif number % 8 == 1:
            late = problem("hook drain/10-save", "timed out: stopped at the end of its stage", "failed")
            episode.outcome("incomplete", late, after=110)
        elif number != 2:
            episode.outcome()
    return episodes


STORIES = {
    "clean": (lambda e: e.notice().outcome(), "clean"),
    "died in mid-drain": (lambda e: e.notice(), "unknown"),
    "only the outcome arrived": (lambda e: e.notice().outcome("forced").reports.pop(0), "forced"),
    "a recommendation alone": (lambda e: e.notice("rebalance", "notify"), "not_drained"),
    "a cordon that expired": (lambda e: e.notice("rebalance", "cordon").resuming(), "not_drained"),
    "a recommendation, then Spot": (lambda e: e.notice("rebalance", "notify").notice(after=300).outcome(),
                                    "clean"),
    "the last outcome counts": (
        lambda e: e.notice("rebalance").outcome().notice(after=99).outcome("incomplete", after=0),
        "incomplete"),
    "died after an earlier outcome": (lambda e: e.notice("rebalance").outcome().notice(after=99), "unknown"),
    "died in the second of an earlier outcome": (lambda e: e.notice("rebalance").outcome().notice(),
                                                 "unknown"),
    "one outcome for two notices": (
        lambda e: e.notice().notice("scale-in", after=5).outcome(notice="spot"), "clean"),
    "the shutdown after a drain": (lambda e: e.notice().outcome().notice("shutdown", "hooks", 90), "clean"),
    "died in a shutdown": (lambda e: e.notice("shutdown", "hooks"), "unknown"),
    "cancelled": (lambda e: e.notice("manual").resuming(), "cancelled"),
    "resumed after its outcome": (lambda e: e.notice("manual").outcome("forced").resuming(), "forced"),
    "died in a second drain": (
        lambda e: e.notice("manual").outcome().resuming().notice("shutdown", "hooks", 60), "unknown"),
    "the shutdown after a second drain": (
        lambda e: e.notice("manual").resuming().notice(after=9).outcome().notice("shutdown", "hooks", 9),
        "clean"),
    "died in a second scale-in": (
        lambda e: e.notice("scale-in").outcome().resuming().notice("scale-in", after=60), "unknown"),
    "died after a resume": (lambda e: e.notice("rebalance").resuming().notice(after=60), "unknown")}


@pytest.mark.parametrize("story, expected", STORIES.values(), ids=STORIES)
def test_an_episode_counts_once_in_either_order(report, story, expected):
    episode = Episode(1)
    story(episode)
    summary = report(lines(episode))
    assert (summary["episodes"], kinds(summary)) == (1, {expected: 1})
    assert report(lines(episode)[::-1]) == summary


def test_the_cause_that_is_shown_does_not_depend_on_the_order(report):
    first, last = (problem("hook drain/10-save", f"exit status {status}", "failed") for status in (1, 2))
    episode = Episode(1).notice("rebalance").outcome("incomplete", first)
    episode.notice(after=99).outcome("incomplete", last)
    assert report(lines(episode)[::-1]) == report(lines(episode))


@pytest.mark.parametrize("field", ["rehearsal", "observe_only"])
def test_rehearsals_and_observers_are_left_out(report, field):
    summary = report(lines(Episode(1, **{field: True}).notice()))
    assert (summary["episodes"], summary["pools"], kinds(summary)) == (0, [], {"left_out": 1})


def test_hosts_that_drew_the_same_episode_id_count_apart(report):
    assert report(lines(*(Episode(number, id="same").notice() for number in (1, 2))))["episodes"] == 2


def test_a_report_from_before_the_instance_was_known_is_no_second_episode(report):
    episode = Episode(1).notice().outcome()
    episode.reports[0]["instance"] = dict.fromkeys(episode.reports[0]["instance"])
    assert kinds(report(lines(episode))) == {"clean": 1}


def test_a_night_is_summed_up(report):
    summary = report(lines(*night()))
    assert (summary["version"], summary["episodes"], summary["spot_interruptions"]) == (1, 40, 36)
    assert kinds(summary) == {"clean": 21, "forced": 10, "incomplete": 4, "unknown": 1, "not_drained": 4}
    assert summary["pools"][0] == {"type": "m7g.large", "zone": "eu-west-1a", "episodes": 24,
                                   "spot_interruptions": 24}
    assert summary["hours"][0] == {"hour": "2026-12-31T22:00:00Z", "episodes": 7, "spot_interruptions": 7}
    assert sum(each["episodes"] for each in summary["hours"]) == 40
    assert summary["drain_seconds"] == {"spot": {"count": 35, "median": 30, "p90": 110, "max": 110}}
    assert [(each["name"], each["episodes"]) for each in summary["problems"]] == [
        ("pod shop/db-*", 10), ("hook drain/10-save", 4)]
    assert (summary["rebalance"]["came_first"], summary["rebalance"]["not_followed"]) == (36, 4)

    budget, hook, pool, rebalance = summary["advice"]
    assert "budget shop/db blocked a pod until time ran out in 10 of 35 drains" in budget
    assert "hook drain/10-save ran out of time in 4 of 35 drains" in hook
    assert "m7g.large in eu-west-1a took 24 of 36" in pool and "%" not in pool and "rate" not in pool
    assert "before 36 of 36" in rebalance and "15 of those ran out" in rebalance
    assert 'action = "drain"' in rebalance


def test_the_manual_shows_the_real_output(report):
    manual = (REPOSITORY / "docs/reports.md").read_text()
    assert report(lines(*night()), text=True).stdout in manual


def test_an_even_clean_fleet_gets_no_advice(report):
    fleet = [Episode(number, pool=OTHER_POOLS[number % 3]).notice().outcome() for number in range(30)]
    assert report(lines(*fleet))["advice"] == []


def test_a_lead_that_is_short_or_long_or_already_used_is_no_reason_to_act(report):
    for action, lead in [("notify", 20), ("notify", 7200), ("drain", 600)]:
        fleet = [Episode(number, pool=OTHER_POOLS[number % 3]).notice("rebalance", action).notice(after=lead)
                 .outcome("forced") for number in range(12)]
        assert report(lines(*fleet))["advice"] == []


def test_rebalance_advice_weighs_the_cause_the_cost_and_what_is_configured(report):
    def advice(*more, **fields):
        failed = problem("hook drain/10-save", "exit status 1", "failed")
        fleet = [Episode(number, pool=OTHER_POOLS[number % 3], **fields).notice("rebalance", "notify")
                 .notice(after=300).outcome("incomplete", failed) for number in range(12)]
        return " ".join(report(lines(*fleet, *more))["advice"])
    assert 'rebalance.action = "cordon"' in advice()
    assert advice(*(Episode(number).notice("rebalance", "notify") for number in range(100, 150))) == ""
    assert advice(protection={"notices": {"rebalance": "drain"}}) == ""


def test_a_recommendation_that_capacity_rebalancing_acts_on_did_not_lead_to_nothing(report):
    episode = Episode(1).notice("rebalance", "notify").notice("scale-in", after=200).outcome()
    assert report(lines(episode))["rebalance"].items() >= {"scaled_in": 1, "not_followed": 0}.items()


@pytest.mark.parametrize("name, cause, fix", [
    ("drain/a", "timed out: stopped after its timeout of 5s", "raise its timeout"),
    ("drain/a", "timed out: stopped at the end of its stage", "set it to parallel"),
    ("post-drain/a", "timed out: stopped at the end of its stage", "raise agent.reserve"),
    ("drain/a", "not run: its stage was out of time", "Too few")])
def test_a_late_hook_gets_the_fix_that_can_help(report, name, cause, fix):
    fleet = [Episode(number).notice().outcome("incomplete", problem(f"hook {name}", cause, "failed"))
             for number in range(3)]
    assert fix in report(lines(*fleet))["advice"][0]


def test_the_group_in_which_most_hosts_died_is_named(report):
    groups = ["api", "web", "web", "web"]
    summary = report(lines(*(Episode(number, group=name).notice() for number, name in enumerate(groups))))
    assert "4 of 4 episodes have no outcome, 3 of them in group web" in summary["advice"][0]
    assert summary["unknown_by_group"] == [{"group": "api", "episodes": 1}, {"group": "web", "episodes": 3}]


def test_a_real_notice_during_a_rehearsal_does_not_make_that_an_interruption(report):
    episode = Episode(1, rehearsal=True).notice().notice("rebalance", "notify")
    episode.reports[0]["notices"][0]["rehearsal"], episode.reports[1]["rehearsal"] = True, False
    summary = report(lines(episode))
    assert (summary["spot_interruptions"], kinds(summary)) == (0, {"not_drained": 1})


def test_too_few_are_said_to_be_too_few(report):
    fleet = [Episode(number).notice("rebalance", "notify").notice(after=600).outcome(
        "forced", blocked("shop/db-0", "db")) for number in range(2)]
    [advice] = report(lines(*fleet))["advice"]
    assert advice.startswith("Too few Spot interruptions") and ": 2," in advice
    assert "too few" in report([], text=True).stdout


def test_a_recommendation_is_matched_after_its_own_episode_has_ended(report):
    early, late = Episode(1).notice("rebalance", "notify"), Episode(1, NIGHT + 7200).notice().outcome()
    rebalance = report(lines(early, late))["rebalance"]
    assert (rebalance["lead_seconds"]["median"], rebalance["not_followed"]) == (7200, 0)


@pytest.mark.parametrize("found, counted_as", [
    (problem("pod shop/web-5d9c7b8f4-x7k2p"), "pod shop/web-*"),
    (problem("pod shop/nightly"), "pod shop/nightly"),
    (problem("pod ops/backup-29012345-7-bq7zt"), "pod ops/backup-*"), (problem("task 0af3"), "task *"),
    (problem("task 0af3", owner="web"), "task of web"), (problem("hold 41 (./job 1)"), "hold (./job 1)"),
    (problem("allocation web.app[3]"), "allocation web.app[*]"), (problem("pod a/b", effect="noted"), None)],
    ids=lambda each: each["name"] if isinstance(each, dict) else None)
def test_replicas_are_counted_together(report, found, counted_as):
    problems = report(lines(Episode(1).notice().outcome("forced", found, found)))["problems"]
    counted = [(each["name"], each["episodes"]) for each in problems]
    assert counted == ([(counted_as, 1)] if counted_as else [])


def test_since_keeps_whole_episodes_and_has_no_default(report):
    now = int(time.time())
    content = lines(Episode(1, now - 9000).notice().outcome(),
                    Episode(2, now - 9000).notice("maintenance").outcome("forced", after=8000))
    assert kinds(report(content, "--since", "1h")) == {"forced": 1}
    assert report(content)["episodes"] == 2


@pytest.mark.parametrize("seed", range(3))
def test_order_repeats_envelopes_and_line_endings_change_nothing(report, seed):
    mixed = lines(*night()) + lines(*night()[::2], wrap=in_envelope) + ["", "  \t"] * 3
    random.Random(seed).shuffle(mixed)
    assert report(("\ufeff" + "\r\n".join(mixed) + "\r\n").encode()) == report(lines(*night()))


def test_an_envelope_reads_the_same_with_its_keys_in_any_order(report):
    sorted_keys = [json.dumps(json.loads(line), sort_keys=True) for line in lines(*night(), wrap=in_envelope)]
    assert report(sorted_keys) == report(lines(*night()))


def test_it_reads_standard_input_and_several_files(agent):
    first, second = (agent.write_config(line, f"{number}.jsonl")
                     for number, line in enumerate(lines(Episode(1).notice().outcome())))
    for words, expected in [([], "unknown"), (["-", second], "clean"), ([second, first], "clean")]:
        with first.open() as piped:
            done = agent.cli("report", "--json", *words, bare=True, stdin=piped)
        assert kinds(json.loads(done.stdout)) == {expected: 1}


def test_it_reads_the_reports_of_the_first_release(report):
    summary = report((REPOSITORY / "tests/fixtures/reports-1.jsonl").read_bytes())
    assert kinds(summary) == {"clean": 2, "incomplete": 1, "unknown": 1} and summary["skipped_lines"] == 0
    assert summary["rebalance"]["came_first"] == 1 and summary["problems"][0]["name"] == "hook drain/10-save"


def test_lines_that_are_no_reports_are_counted_and_the_first_is_named(report):
    [good] = lines(Episode(1).notice())
    bad = ["START RequestId", good[:-9], good + good, "[" * 5000, f"[{good}]", "null", '{"text": "slack"}',
           good.replace('"spot"', "7"), good.replace("2026-", "26-"), '{"detail": {"state": "running"}}']
    summary = report([good, *bad, json.dumps({"event": "test"})])
    assert (summary["episodes"], summary["skipped_lines"]) == (1, len(bad))
    assert "reports:2: not one JSON object" in " ".join(report([good, *bad], text=True).stdout.split())


def test_a_file_with_no_report_is_an_error_that_names_the_cause(report):
    done = report(lines(Episode(1).notice())[0].encode("utf-16"), text=True, expect=1)
    assert "reports:1: not one JSON object in UTF-8" in done.stderr


def test_a_line_past_the_limit_and_a_missing_file_are_refused(agent, report):
    assert report([" " * 4 * 2**20])["skipped_lines"] == 0
    assert "reports:2: the line is longer than the limit of 4 MiB" in report(
        ["", "x" * (4 * 2**20 + 1)], text=True, expect=2).stderr
    assert "limit of 4 MiB" in agent.cli("report", "/dev/zero", bare=True, expect=2).stderr
    for path in (agent.root / "none", agent.root):
        assert str(path) in agent.cli("report", path, bare=True, expect=2).stderr


def test_the_text_fits_a_terminal_and_names_stay_text(report):
    nasty = "\x1b[2J\x9b1m\r\n" + "é" * 300
    fleet = [Episode(number, NIGHT + number * 9000, (f"{number % 20}{nasty}", "z")).notice().outcome(
        "forced", blocked(f"{nasty}/p{number % 9}", nasty),
        problem("hook drain/" + nasty, "timed out" + nasty))
        for number in range(300)]
    text = report(lines(*fleet), text=True).stdout
    assert max(map(len, text.splitlines())) <= 80 and all(c == "\n" or c.isprintable() for c in text)
    assert "12 others" in text and "23:00" in text and "#" in text
