"""Fixtures for tests against Kubernetes. A test file asks for them with `pytest_plugins = "harness.kube"`."""

import contextlib

import pytest

from .kube_front import Front
from .kube_node import Node
from .kube_plane import ControlPlane
from .kube_reaper import Reaper
from .tools import require_tool


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    require_tool("kubernetes", ".specs")
    with ControlPlane(tmp_path_factory.mktemp("plane")) as plane:
        yield plane


@pytest.fixture
def make_node(request, plane, cloud):
    """Makes an unregistered Node with a stand-in kubelet, for an instance of the cloud."""
    with contextlib.ExitStack() as reapers:
        def make(instance=None):
            node = Node(plane, instance or cloud.instance)
            reapers.enter_context(Reaper(node))
            request.node.evidence.append(node)
            return node
        yield make


@pytest.fixture
def node(make_node, agent):
    """A Ready Node, whose kubelet's kubeconfig `agent` has."""
    node = make_node().register()
    node.equip(agent)
    return node


@pytest.fixture
def front(node, agent):
    """A Front that `agent` talks to, with a token."""
    with Front(node) as front:
        node.equip(agent, node.kubeconfig(url=front.url, user={"token": "static"}))
        yield front
