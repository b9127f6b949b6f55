"""The fixtures that every end-to-end test may use."""
import contextlib
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness.agent import Agent  # noqa: E402
from harness.cloud import Cloud  # noqa: E402
from harness.engine import Engine  # noqa: E402
from harness.iam import refused, widest_policy  # noqa: E402
from harness.webhook import Webhook  # noqa: E402


def pytest_configure():
    if os.geteuid() != 0:
        raise pytest.UsageError("these tests act as other users, so they need root: run ./dev e2e")


@pytest.fixture
def cloud(request):
    """A stand-in for AWS with one instance in service in a group that has no hooks.

    Parametrize it indirectly with Cloud's keyword arguments for IPv6 or TLS."""
    with Cloud(**getattr(request, "param", {})) as cloud:
        request.node.evidence = getattr(request.node, "evidence", []) + [cloud]
        yield cloud
    assert not cloud.violations, "AWS would have refused these requests"
    if cloud.calls():
        assert not refused(widest_policy(), cloud), "`lastcall policy` must allow each call that is made"


@pytest.fixture
def make_agent(request, cloud):
    """Makes an agent, not yet started, on an instance of the cloud."""
    with contextlib.ExitStack() as agents:
        def make(instance=None):
            agent = agents.enter_context(Agent(instance or cloud.instance))
            request.node.evidence.append(agent)
            return agent
        yield make


@pytest.fixture
def agent(make_agent):
    return make_agent()


@pytest.fixture
def engine(agent):
    """A stand-in for a container engine, whose socket the agent is given."""
    with Engine(agent.root / "engine.sock") as engine:
        agent.configure({"docker.socket": engine.host})
        yield engine


@pytest.fixture
def webhook():
    with Webhook() as webhook:
        yield webhook


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI leaves out no test. {report.longrepr[2]}"
    if report.failed:
        for source in getattr(item, "evidence", []):
            report.sections.extend(source.evidence())
