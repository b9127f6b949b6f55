"""`drain --dry-run` agrees with the drain that follows."""
import json
import re
import time

import pytest

from harness.tools import BINARY

pytest_plugins = "harness.kube"

SLACK = 1.5  # The plan is in whole seconds.


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


@pytest.mark.parametrize("scenario", ["spot", "scale-in", "kubernetes", "ecs", "rebalance", "maintenance",
                                      "shutdown", "launch"])
def test_a_drill_does_what_its_agent_planned(agent, scenario):
    """The first hook asks the drill's own agent for the plan. Times are compared as time left."""
    saved = agent.root / "plan.json"
    first = agent.hook("launch" if scenario == "launch" else "pre-drain", f"""
{BINARY} drain --dry-run --json --config {agent.config_file} \\
  --set "agent.state_dir=${{LASTCALL_STATUS_FILE%/run/*}}/state" >{saved}""")
    later = [agent.hook("drain"), agent.hook("post-drain")]
    timeline = agent.cli("drill", scenario, "--hooks", "hooks", "--within", "20s", bare=True).stdout
    timeline = re.sub(r"\n {16}", " ", timeline)
    plan = json.loads(saved.read_text())
    planned_at = float(re.search(rf"([\d.]+)s +\S* +hook {first.name}: done", timeline)[1])

    def happened(text):
        found = re.search(rf"^ *([\d.]+)s +\S* +{re.escape(text)}", timeline, re.M)
        return found and float(found[1]) - planned_at

    if scenario == "launch":  # Nothing is drained, and the plan for a drain by hand changes nothing.
        assert not plan["items"] and not plan["errors"] and not [hook for hook in later if hook.runs]
        return

    assert plan["notice"] == later[0].runs[0].env["LASTCALL_NOTICE"]
    for hook in later:
        planned, [run] = by_name(plan["hooks"])["hook " + hook.name], hook.runs
        started = happened(f"hook {hook.name}: started")
        assert planned["start_at"] - SLACK <= started <= planned["start_by"] + SLACK
        assert abs(started + int(run.env["LASTCALL_SECONDS_LEFT"]) - planned["stop_at"]) <= SLACK + 1

    items = by_name(plan["items"])
    assert set(items) >= set(re.findall(r"(pod \S+|task nightly\S+): ", timeline))
    for name, item in items.items():
        forced = happened(f"{name}: out of time; forcing it to stop within {item['force_grace']}s")
        if item["blocker"]:
            assert abs(forced - item["force_at"]) <= SLACK
        else:
            assert happened(f"{name}: out of time") is None
        if item["ask_at"] is not None:
            assert item["ask_at"] - SLACK <= happened(name + ": ") <= item["ask_by"] + SLACK


@pytest.mark.xdist_group("kube-drain")
def test_a_kubernetes_drain_does_what_was_planned(agent, cloud, node):
    pods = [node.add_pod("web", grace=5), node.add_pod("slow", grace=600), node.add_pod("db", grace=4),
            node.add_pod("job", grace=6, annotations={"lastcall/let-finish": "true"}),
            node.add_pod("dns", grace=3, priorityClassName="system-cluster-critical")]
    node.add_pod("logs", owner="DaemonSet")
    node.add_budget(pods[2])
    agent.start({"kubernetes.eviction_delay": "3s", "agent.reserve": "4s"})
    plan = agent.json("drain", "--dry-run", "--within", "30s")
    began = time.time()
    assert agent.json("drain", "--within", "30s")["outcome"] == "forced"

    items = by_name(plan["items"])
    assert set(items) == {pod.label for pod in pods}
    assert plan["changes"] == [{"name": "kubernetes", "change": f"cordon Node {node.name}"}]
    assert [items[pod.label]["ask_at"] for pod in pods] == [3, 0, 3, 20, 20]
    for pod in pods:
        item, asked = items[pod.label], pod.evictions()[0]
        assert item["ask_at"] - SLACK <= asked.received - began <= item["ask_by"] + SLACK, pod.name
        assert abs(asked.body["deleteOptions"]["gracePeriodSeconds"] - item["ask_grace"]) <= 1, pod.name
        assert bool(pod.deletions()) == bool(item["blocker"])
    deleted, item = pods[2].deletions()[0], items[pods[2].label]
    assert abs(deleted.received - began - item["force_at"]) <= SLACK
    assert deleted.body["gracePeriodSeconds"] == item["force_grace"]


@pytest.mark.xdist_group("kube-drain")
def test_a_long_grace_period_is_planned_as_what_the_pod_gets(agent, node):
    pod = node.add_pod("slow", grace=600)
    [item] = agent.start().json("drain", "--dry-run", "--as", "spot")["items"]
    assert (item["name"], item["grace"], item["ask_grace"]) == (pod.label, 600, 110)
    printed = " ".join(agent.cli("drain", "--dry-run", "--within", "2m").stdout.split())
    assert "at once, with 1m50s of grace in place of its 10m" in printed and "with 50s" not in printed


@pytest.mark.parametrize("delay, start", [(300, 60), (20, 20)])
def test_the_deregistration_and_the_wait_for_it_are_planned(agent, cloud, delay, start):
    cloud.elb.add_target_group(delay=delay)
    agent.hook("drain")
    plan = agent.start().json("drain", "--dry-run", "--within", "2m")
    assert plan["changes"] == [{"name": "load balancer", "change": "deregister from target group web"}]
    [hook] = plan["hooks"]
    assert (hook["start_at"], hook["stop_at"]) == (start, 110) and not plan["warnings"]


def test_what_the_plan_has_to_assume_or_would_risk_is_said(agent, cloud):
    cloud.elb.add_target_group()
    cloud.group.description["HealthCheckType"] = "EBS,ELB"
    cloud.api.deny("elasticloadbalancing:DescribeTargetGroupAttributes")
    printed = " ".join(agent.start().cli("drain", "--dry-run").stdout.split())
    assert "taken to be 5m" in printed and "ELB health checks" in printed


def test_a_load_balancer_that_cannot_be_looked_up_is_not_passed_over_in_silence(agent, cloud):
    cloud.elb.add_target_group()
    cloud.api.deny("autoscaling:DescribeAutoScalingGroups")
    [warning] = agent.start().json("drain", "--dry-run")["warnings"]
    assert "no load balancer would be left" in warning
