"""/metrics, /healthz, and the limits of their server."""
import contextlib
import os
import socket
import time

import pytest

from harness.imds import MAINTENANCE, REBALANCE, SOURCES, SPOT, TARGET_STATE
from harness.metrics import Metrics


@pytest.fixture
def metrics(agent):
    return Metrics(agent)


def answer(client):
    """All that the server says before it closes the connection."""
    with contextlib.suppress(ConnectionError):
        return client.makefile("rb").read()
    return b""


def test_at_rest(agent, metrics):
    began = int(time.time())
    agent.start().wait_for(lambda: set(metrics.nonzero("source_healthy")) == set(SOURCES))
    agent.wait_for(lambda: metrics.nonzero("phase") == {"watching": 1})
    assert metrics.health() == 200
    times = metrics.nonzero("source_last_success_timestamp_seconds")
    assert set(times) == set(SOURCES) and all(began <= when <= time.time() for when in times.values())
    samples = metrics.samples()
    assert "time_left_seconds" not in samples
    for series in ('notices_total{kind="spot"}', 'outcomes_total{outcome="incomplete"}', "items_remaining",
                   "config_errors", "warnings"):
        assert samples[series] == 0, "a series that begins at 1 shows no increase"


def test_through_a_drain(agent, cloud, metrics):
    tasks = [cloud.add_ecs().add_task("web", stop_takes=600), cloud.ecs.add_task("api", stop_takes=600)]
    agent.start({"ecs.agent_endpoint": cloud.ecs.url})
    cloud.imds.spot()
    agent.wait_for(lambda: metrics.samples()["items_remaining"] == 2)
    assert metrics.nonzero("phase") == {"draining": 1} and not metrics.nonzero("outcomes_total")
    left = metrics.samples()["time_left_seconds"]
    assert 0 < left <= 120
    for remaining, task in zip((1, 0), tasks):
        task.finish()
        agent.wait_for(lambda: metrics.samples()["items_remaining"] == remaining)
    agent.wait_for(lambda: metrics.nonzero("phase") == {"drained": 1})
    agent.wait_polls()
    assert metrics.samples()["time_left_seconds"] < left
    assert metrics.nonzero("notices_total") == metrics.nonzero("notices_standing") == {"spot": 1}
    assert metrics.nonzero("outcomes_total") == {"clean": 1}


def test_counters_add_up_over_episodes(agent, metrics):
    agent.start().cli("drain")
    agent.cli("resume")
    agent.hook("drain", "exit 1")
    agent.cli("drain", expect=1)
    agent.cli("resume")
    assert metrics.nonzero("notices_total") == {"manual": 2} and not metrics.nonzero("notices_standing")
    assert metrics.nonzero("outcomes_total") == {"clean": 1, "incomplete": 1}


@pytest.mark.parametrize("source, path", [("spot", SPOT), ("scale-in", TARGET_STATE)])
def test_healthz_fails_while_the_agent_is_blind(agent, cloud, metrics, source, path):
    agent.start().wait_for(lambda: metrics.health() == 200)
    cloud.imds.faults.set(path, 500)
    agent.wait_for(lambda: metrics.health() == 503)
    assert source in metrics.request("/healthz")[1] and source not in metrics.nonzero("source_healthy")
    assert source in metrics.nonzero("source_last_success_timestamp_seconds")
    cloud.imds.faults.heal()
    agent.wait_for(lambda: metrics.health() == 200 and source in metrics.nonzero("source_healthy"))


def test_healthz_fails_before_the_first_answer(agent, cloud, metrics):
    cloud.imds.refuse()
    agent.start()
    assert metrics.health() == 503 and not metrics.nonzero("source_last_success_timestamp_seconds")


def test_lost_polls_and_advisory_sources_are_not_blindness(agent, cloud, metrics):
    cloud.imds.faults.set(REBALANCE, 500)
    cloud.imds.faults.set(MAINTENANCE, 500)
    agent.start().wait_for(lambda: metrics.health() == 200)
    cloud.imds.faults.set(SPOT, 500, every=2)
    for _ in range(4):
        agent.wait_polls(count=1)
        assert metrics.health() == 200
    assert not {"rebalance", "maintenance"} & set(metrics.nonzero("source_healthy"))


def test_a_skipped_key_is_counted(agent, metrics):
    agent.start({"spot.intervall": "1s"})
    assert metrics.samples()["config_errors"] == 1


def test_ipv6(agent):
    metrics = Metrics(agent, "::1")
    agent.start().wait_for(lambda: metrics.health() == 200)


def test_a_port_that_is_taken_is_a_warning_and_stops_no_drain(agent, metrics):
    with socket.create_server((metrics.host, metrics.port)):
        status = agent.start().json("drain")
    assert status["outcome"] == "clean" and metrics.address in status["warnings"][0]


def test_it_only_reads(agent, metrics):
    agent.start()
    assert metrics.request("/metrics?x=1")[0] == 200
    assert metrics.request("/metrics", "HEAD") == (200, "")
    assert [metrics.request(path)[0] for path in ("/", "/status", "/drain")] == [404] * 3
    assert metrics.request("/drain", "POST")[0] == 405
    assert agent.json("status")["notice"] is None


@pytest.mark.parametrize("data", [
    b"\xff\0\r\n\r\n", b"GET /metrics?" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\n" + b"A: b\r\n" * 3000 + b"\r\n",
    b"GET /metrics HTTP/1.1\r\nContent-Length: 17000\r\n\r\n" + b"a" * 17000,
    b"GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4300\r\n" + b"a" * 0x4300 + b"\r\n0\r\n\r\n"
], ids=["binary", "long target", "many headers", "long body", "long chunk"])
def test_a_malformed_or_oversized_request_is_not_served(agent, metrics, data):
    agent.start()
    with metrics.connect() as client:
        client.sendall(data)
        assert answer(client)[:12] in (b"HTTP/1.1 400", b"")
    assert "lastcall_phase" in metrics.text()


def test_a_request_that_never_ends_is_cut_off(agent, metrics):
    def cut_off():
        try:
            client.send(b"a")
        except ConnectionError:
            return True
    agent.start()
    with metrics.connect() as client:
        client.send(b"GET /")
        agent.wait_for(cut_off)


def test_idle_connections_are_bounded_and_lock_nobody_out(agent, cloud, metrics):
    agent.start()
    with contextlib.ExitStack() as clients:
        for _ in range(200):
            clients.enter_context(metrics.connect())
        assert "lastcall_phase" in metrics.text()
        assert len(os.listdir(f"/proc/{agent.process.pid}/fd")) < 80
        cloud.imds.spot()
        agent.wait_phase("drained")
