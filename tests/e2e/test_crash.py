"""Kill -9 at each write of the journal: what had finished is not done again, and nothing stays held."""
import contextlib
import itertools

import pytest

from harness.agent import Agent
from harness.cloud import Cloud
from harness.crash import Crash
from harness.kube_node import Node
from harness.kube_reaper import Reaper
from harness.webhook import Webhook

pytest_plugins = "harness.kube"

DRAIN = ["pre-drain/10-test", "drain/10-test", "drain/20-test", "post-drain/10-test"]
LANES = 3  # The writes are dealt out among so many tests, which can then run side by side.


class Host:
    """A new cloud and agent, with hook scripts, a webhook and a target group; and ECS or a Node."""

    def __init__(self, stack, plane):
        self.cloud = cloud = stack.enter_context(Cloud())
        self.webhook = stack.enter_context(Webhook())
        self.agent = agent = stack.enter_context(Agent(cloud.instance))
        self.sources = [cloud, agent]
        cloud.group.add_hook()
        self.targets = cloud.elb.add_target_group(delay=0)
        agent.hook_every_stage()
        agent.hook("drain", name="20-test")
        agent.configure({"webhook": [{"url": self.webhook.url}]})
        if plane:
            self.node = Node(plane, cloud.instance).register()
            stack.enter_context(Reaper(self.node))
            self.node.equip(agent)
            pod = self.node.add_pod("web")
            self.sources.append(self.node)
            self.drained = lambda: pod.gone and self.node.cordoned
            self.in_service = lambda: self.node.pristine
        else:
            task = cloud.add_ecs().add_task("web", stop_takes=0)
            agent.configure({"ecs.agent_endpoint": cloud.ecs.url})
            self.drained = lambda: task.stopped and cloud.ecs.status == "DRAINING"
            self.in_service = lambda: cloud.ecs.status == "ACTIVE"

    def check_told_once(self, crash, hooks, events):
        """Only what was under way at the crash differs: a hook may run once more, and a report be lost."""
        crash.wait_for(lambda: all(map(self.webhook.posts, events - crash.reports_under_way))
                       and "notice" in self.agent.stages_run(), "the reports and the notice hook")
        runs = self.agent.hooks.runs()
        names = [run.name for run in runs if not run.name.startswith("notice/")]
        assert [name for name, _ in itertools.groupby(names)] == hooks
        spare = int(crash.happened)
        assert len(names) <= len(hooks) + spare and len(runs) - len(names) <= 1 + spare
        posted = [post["event"] for post in self.webhook.posts()]
        assert set(posted) <= events and len(posted) == len(set(posted))
        # A `notice` hook does not wait for the journal, so it may name an episode that was never stored.
        stored = [run for run in runs if crash.had_episode or not run.name.startswith("notice/")]
        assert len({run.env["LASTCALL_EPISODE"] for run in stored}
                   | {post["episode"] for post in self.webhook.posts()}) == 1


def scale_in(host, crash):
    action = crash.wait_for(lambda: [a for a in host.cloud.instance.actions if a.result], "the release")[0]
    assert action.result == "CONTINUE" and host.drained()
    status = crash.wait_phase("released")
    host.check_told_once(crash, DRAIN, {"notice", "outcome"})
    assert all(run.started < action.closed for run in host.agent.hooks.runs() if run.name in DRAIN)
    return status["outcome"]


def drain_and_resume(host, crash):
    instance = host.cloud.instance.id
    crash.order("drain", lambda status: status["outcome"])
    assert host.drained() and not host.targets.ports(instance)
    crash.wait_for(lambda: "notice" in host.agent.stages_run(), "the notice hook")
    crash.order("resume")
    status = crash.wait_phase("watching")
    assert host.in_service() and host.targets.ports(instance) == [80]
    host.check_told_once(crash, DRAIN + ["resume/10-test"], {"notice", "outcome", "resuming"})
    return status["last_episode"]["outcome"]


def crash_at_each(request, story, first, step, after, plane=None):
    outcomes = {}
    for write in itertools.count(first, step):
        print(f"crashing at write {write}")
        with contextlib.ExitStack() as stack:
            host = Host(stack, plane)
            request.node.evidence = host.sources
            if story is scale_in:
                host.cloud.group.scale_in()  # Ahead of the start, so that no poll is waited for.
            crash = Crash(host.agent, write, after)
            stack.callback(crash.finish)
            outcomes[write] = story(host, crash)
            assert not host.cloud.violations
        if not crash.happened:
            break
    assert write > len(DRAIN), "strace has missed the journal's writes"
    assert outcomes == dict.fromkeys(outcomes, "clean")


STORIES = pytest.mark.parametrize("story", [scale_in, drain_and_resume])


@STORIES
@pytest.mark.parametrize("after", [False, pytest.param(True, marks=pytest.mark.full)],
                         ids=["before", "after"])
@pytest.mark.parametrize("lane", range(LANES))
def test_on_ecs(request, story, after, lane):
    crash_at_each(request, story, 1 + lane, LANES, after)


@STORIES
@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.full
@pytest.mark.xdist_group("kube-drain")
def test_on_kubernetes(request, plane, story, after):
    crash_at_each(request, story, 1, 1, after, plane)


def test_a_crash_in_the_last_hook_keeps_a_clean_outcome(agent, cloud):
    """The new agent finishes that hook long before a slow ECS has answered it."""
    last = agent.hook("post-drain", blocking=True)
    ecs = cloud.add_ecs()
    cloud.imds.spot()
    agent.start({"ecs.agent_endpoint": ecs.url})
    last.wait()
    agent.kill()
    last.release()
    ecs.faults.set("*", "slow")
    agent.start()
    last.wait(2)
    agent.wait_polls()
    ecs.faults.heal()
    assert agent.wait_phase("drained")["outcome"] == "clean"
