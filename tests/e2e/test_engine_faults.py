"""What a container engine or a Nomad client must not be able to do to a drain. Both are stand-ins here."""
import json

import pytest

from harness.doctor import examine
from harness.server import Reply, Server
from harness.waiting import holds

TOKEN = "5ec2e7aa-0000-4000-8000-000000000001"


class Echo(Server):
    """Refuses each request, and quotes its token."""

    def respond(self, request):
        return self.faults.take("*") or Reply(403, f"no such token: {request.headers['X-Nomad-Token']}")


@pytest.fixture
def echo(agent):
    with Echo() as server:
        agent.configure({"nomad.enabled": True, "nomad.address": server.url,
                         "nomad.token_file": agent.write_config(TOKEN, "token")})
        yield server


def test_a_missing_socket_is_named_and_does_not_hold_a_scale_in(agent, cloud):
    cloud.group.add_hook()
    hook = agent.hook("drain")
    agent.start({"docker.enabled": True})
    agent.wait_for(lambda: "there is no socket" in agent.cli("status", expect=None).stdout)
    assert examine(agent)("docker")["level"] == "fail"
    cloud.group.scale_in()
    agent.wait_status(phase="released", outcome="incomplete")
    assert hook.runs and str(agent.root / "no-engine") in agent.problems()["docker"]["cause"]


@pytest.mark.parametrize("fault, named", [
    ("malformed", "not JSON"), ("empty", "not JSON"), ("nested", "not JSON"), ("huge", "limit of 4096 KiB"),
    (Reply(body="{}"), "not a list"), (Reply(body='[{"Id": "../x", "State": "running"}]'), "no Id"),
    (Reply(body=json.dumps([{"Id": "a", "State": "exited"}] * 20001)), "limit of 20000"), (404, "HTTP 404")],
    ids=["malformed", "empty", "nested", "huge", "object", "bad id", "long", "404"])
def test_a_bad_listing_is_named_and_does_not_mean_no_containers(agent, engine, fault, named):
    engine.faults.set("list", fault)
    hook = agent.hook("post-drain")
    # A short window would leave the hook less time than a sanitised build needs to read the long list.
    status = agent.start({"docker.enabled": True}).json("drain", "--within", "16s", expect=1)
    assert status["outcome"] == "incomplete" and hook.runs
    assert named in agent.problems()["docker"]["cause"]


def test_a_stop_that_is_refused_is_named_and_is_not_undone(agent, engine):
    container = engine.add("web")
    engine.faults.set("stop", Reply(403, '{"message": "authorization denied by plugin"}'))
    assert agent.start({"docker.enabled": True}).json("drain", "--within", "3s", expect=1)
    assert "authorization denied" in agent.problems()["container web"]["cause"]
    agent.cli("resume")
    assert container.starts == 1


def test_names_and_labels_stay_text(agent, engine):
    name = 'a "b"\n0 c 1 $(d)\x1b[2J'
    labels = {f"com.docker.compose.{key}": name for key in ("project", "service", "depends_on")}
    container = engine.add(name, labels=labels)
    agent.start({"docker.enabled": True}).cli("drain")
    agent.restart()
    agent.cli("resume")
    assert container.starts == 2
    assert "\x1b" not in agent.log() and "\n0 c" not in agent.log()


def test_more_containers_than_descriptors_are_all_signalled(agent, cloud, engine):
    containers = [engine.add(f"c{index}", stop_takes=3600, stop_timeout=90) for index in range(400)]
    agent.launcher = ["prlimit", "--nofile=400"]
    cloud.imds.spot()
    agent.start({"docker.enabled": True}).wait_for(lambda: all(each.signalled for each in containers))
    holds(lambda: sum(request.method == "POST" for request in engine.requests) == 400, 2)


def test_a_swarm_task_is_left_running_and_noted(agent, engine):
    task = engine.add("web.1", labels={"com.docker.swarm.task.id": "x"})
    assert agent.start({"docker.enabled": True}).json("drain")["outcome"] == "clean"
    assert not task.signalled and "Swarm" in agent.problems()["container web.1"]["cause"]


def test_nomads_token_is_not_shown_even_if_the_server_quotes_it(agent, echo):
    assert agent.start().json("drain", expect=1)["outcome"] == "incomplete"
    assert echo.requests[0].headers["X-Nomad-Token"] == TOKEN
    assert "nomad.token_file" in agent.problems()["nomad"]["cause"]
    assert TOKEN not in agent.log() + json.dumps([agent.status(), examine(agent), agent.json("config")])


@pytest.mark.parametrize("fault", ["malformed", "empty", "nested", "huge", Reply(body="{}")], ids=str)
def test_a_bad_reply_from_nomad_is_named_and_stops_no_other_step(agent, echo, fault):
    echo.faults.set("*", fault)
    hook = agent.hook("post-drain")
    assert agent.start().json("drain", "--within", "3s", expect=1)["outcome"] == "incomplete"
    assert hook.runs and echo.url in agent.problems()["nomad"]["cause"]


@pytest.mark.parametrize("content", [f"\ufeff{TOKEN}\r\n", f"  {TOKEN}\n\n"], ids=["Notepad", "spaces"])
def test_a_token_file_reads_as_people_save_it(agent, echo, content):
    agent.write_config(content, "token")
    examine(agent)
    assert echo.requests[0].headers["X-Nomad-Token"] == TOKEN


@pytest.mark.parametrize("content, mode, named", [
    (f"Secret ID = {TOKEN}\nName = x", 0o600, "Secret ID alone"), ("", 0o600, "Secret ID alone"),
    (TOKEN * 1000, 0o600, "limit"), (TOKEN, 0o666, "chmod")], ids=["pasted", "empty", "large", "writable"])
def test_a_bad_token_file_is_named_and_never_quoted_or_sent(agent, echo, content, mode, named):
    agent.write_config(content, "token").chmod(mode)
    message = examine(agent)("nomad")["message"]
    assert named in message and str(agent.root / "token") in message and TOKEN not in message
    assert not echo.requests
