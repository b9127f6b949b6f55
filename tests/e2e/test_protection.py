"""At rest, `status` says whether the host is protected; metrics and alert rules say the same."""
import os
import re

import pytest
import yaml

from harness.imds import SPOT
from harness.metrics import Metrics
from harness.tools import REPOSITORY


def protection(agent):
    return agent.json("status")["protection"]


def reasons(agent):
    return {gap["reason"] for gap in protection(agent)["gaps"]}


def test_a_protected_host_says_from_what_and_with_what(agent, cloud):
    cloud.group.add_hook()
    cloud.elb.add_target_group()
    agent.hook("drain")
    metrics = Metrics(agent)
    agent.start({"ecs.agent_endpoint": cloud.add_ecs().url, "rebalance.action": "cordon"})
    agent.wait_for(lambda: len(agent.status()["protection"]["workloads"]) == 2)

    assert protection(agent) == {
        "protected": True, "gaps": [],
        "notices": {"spot": "drain", "scale-in": "drain", "rebalance": "cordon", "maintenance": "drain"},
        "workloads": {"ecs": "the tasks of cluster shop", "load balancer": "target group web"},
        "hook_scripts": {"drain": 1},
        "lifecycle_hooks": [{"name": "lastcall-terminate", "transition": "termination"}]}
    text, version = agent.cli("status").stdout, agent.cli("--version", bare=True).stdout.split()[1]
    for said in ("protected yes", "spot: drain", "target group web", "1 drain", "lastcall-terminate",
                 version):
        assert said in text
    assert metrics.samples()["protected"] == 1 and not metrics.nonzero("unprotected")


SPOILERS = {
    "observe-only": lambda agent, cloud: agent.configure({"agent.observe_only": True}),
    "metadata": lambda agent, cloud: cloud.imds.faults.set(SPOT, 500),
    "config-skipped": lambda agent, cloud: agent.configure({"spot.intervall": "1s"}),
    "nothing-to-drain": lambda agent, cloud: (agent.hooks.folder / "drain.d/10-test").unlink(),
    "workload": lambda agent, cloud: agent.configure({"kubernetes.kubeconfig": agent.root / "missing"}),
    "hook-script": lambda agent, cloud: os.chown(agent.hook("pre-drain").path, 12345, -1),
    "no-lifecycle-hook": lambda agent, cloud: cloud.group.hooks.clear(),
    "lifecycle-api": lambda agent, cloud: cloud.api.deny("autoscaling:DescribeLifecycleHooks")}


@pytest.mark.parametrize("reason", SPOILERS)
def test_each_way_of_being_unprotected_is_named_alone(agent, cloud, reason):
    cloud.group.add_hook()
    agent.hook("drain")
    metrics = Metrics(agent)
    SPOILERS[reason](agent, cloud)
    agent.start().wait_for(lambda: cloud.calls("DescribeLifecycleHooks") and reasons(agent) == {reason})
    assert protection(agent)["protected"] is False and "protected no: " in agent.cli("status").stdout
    assert metrics.nonzero("unprotected") == {reason: 1} and metrics.samples()["protected"] == 0


def test_each_reason_is_tested_and_has_an_alert_and_a_row_in_the_manual(agent):
    metrics = Metrics(agent)
    agent.start()
    served = set(re.findall(r'lastcall_unprotected\{reason="(.*)"', metrics.text()))
    assert served == {*SPOILERS, "shutdown"}  # test_shutdown.py has that one.
    manual = (REPOSITORY / "docs/monitoring.md").read_text()
    rules = yaml.safe_load((REPOSITORY / "packaging/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    rules = {rule["alert"]: rule["expr"] for rule in rules}
    elsewhere = re.search(r'reason!~"(.*)"', rules["LastcallUnprotected"])[1].split("|")
    for reason in served:
        alert = re.search(rf"^\| `{reason}` \|.*\| `(Lastcall\w+)`", manual, re.M)[1]
        assert alert in rules and (alert != "LastcallUnprotected") == (reason in elsewhere)


@pytest.mark.parametrize("case", ["a lone instance", "AWS drains", "no hook is wanted"])
def test_a_host_that_needs_no_lifecycle_hook_is_protected(agent, cloud, case):
    agent.hook("drain")
    {"a lone instance": cloud.group.remove, "AWS drains": lambda: cloud.group.add_hook("Terminate-LC-Hook"),
     "no hook is wanted": lambda: agent.configure({"autoscaling.lifecycle_hooks": []})}[case]()
    agent.start().wait_for(lambda: protection(agent)["protected"])
    assert ("scale-in" in protection(agent)["notices"]) == (case == "AWS drains")


def test_the_file_says_that_the_agent_has_stopped(agent):
    agent.start().wait_phase("watching")
    agent.stop()
    assert (agent.status()["phase"], agent.status()["protection"]["protected"]) == ("stopped", False)
    agent.start().wait_phase("watching")


def test_a_second_agent_that_is_turned_away_leaves_the_file_alone(agent):
    agent.start().wait_phase("watching")
    agent.cli("run", expect=1)
    assert agent.status()["phase"] == "watching"


def test_a_resume_on_a_plain_host_names_no_workload_that_it_lacks(agent):
    hook = agent.hook("resume", blocking=True)
    agent.start().cli("drain")
    command = agent.spawn("resume")
    hook.wait()
    hook.release()
    printed = agent.finish(command).stdout
    assert not [name for name in ("ecs", "kubernetes", "load balancer", "systemd") if name in printed]
