"""Draining a real Nomad client."""
import json

import pytest

from harness.doctor import commands
from harness.nomad import POLICY, SECOND
from harness.waiting import holds, wait_for

pytest_plugins = "harness.nomad"


@pytest.mark.parametrize("secure", [False, True], ids=["open", "with ACLs and TLS"])
def test_on_a_spot_notice_each_job_gets_its_signal_and_its_whole_grace(cloud, host, nomad, secure):
    """One allocation of the service moves. The other, and the batch job, stay until the drain's deadline."""
    nomad.boot(secure)
    nomad.run("web", count=2, kill_timeout=4, stop_takes=3)
    nomad.run("render", "batch", kill_timeout=7, stop_takes=6)
    nomad.run("logs", "system")
    assert {host.doctor()[id]["level"] for id in ("nomad", "nomad-token")} == {"ok"}
    plan = json.loads(host.lastcall("drain", "--dry-run", "--json", "--within", "44s"))
    assert {item["force_at"] for item in plan["items"]} == {24}

    deadline = cloud.imds.spot(44)
    assert host.wait_phase("drained", 60)["outcome"] == "forced"
    assert sorted(host.names("down")) == ["logs", "render", "web", "web"]
    assert host.wait_event("web", "signal") < deadline - 25
    assert deadline - 22 <= host.wait_event("render", "signal")
    assert host.wait_event("render", "down") < deadline - 5
    assert "batch job" in host.problems()["allocation render.main[0]"]["cause"]
    if secure:
        shown = [host.container.journal(), host.lastcall("config"), host.status(), host.doctor(),
                 host.container.output("cat /var/lib/lastcall/*.json")]
        assert nomad.token not in json.dumps(shown)


def test_with_no_deadline_nothing_is_forced_and_a_resume_brings_the_work_back(host, nomad):
    nomad.boot()
    nomad.run("web")
    nomad.run("render", "batch")
    host.begin_drain()
    host.wait_event("web", "down")
    wait_for(lambda: host.waiting() == ["allocation render.main[0]"])
    assert "batch job" in host.status()["waiting"][0]["reason"]
    assert nomad.node()["DrainStrategy"]["Deadline"] == 0

    host.systemctl("restart", "lastcall.service")
    host.lastcall("resume")
    host.wait_event("web", "up", 2)
    assert nomad.eligible() and not host.events("render", "signal")


def test_nomads_deadline_follows_ours_and_holds_if_the_agent_dies(cloud, host, nomad):
    nomad.boot()
    nomad.run("render", "batch", kill_timeout=4, stop_takes=3)
    host.begin_drain()
    wait_for(lambda: nomad.node()["DrainStrategy"])
    deadline = cloud.imds.spot(32)
    wait_for(lambda: 0 < nomad.node()["DrainStrategy"]["Deadline"] < 19 * SECOND)
    host.systemctl("stop", "lastcall.service")
    assert deadline - 17 <= host.wait_event("render", "signal") < host.wait_event("render", "down") < deadline


def test_a_cordon_is_ineligibility_and_moves_nothing(cloud, host, nomad):
    host.container.write("/etc/lastcall/config.d/cordon.toml", 'rebalance.action = "cordon"')
    nomad.boot().run("web")
    cloud.imds.rebalance()
    wait_for(lambda: not nomad.eligible())
    holds(lambda: not nomad.node()["DrainStrategy"] and not host.names("signal"), 2)
    host.lastcall("resume")
    assert nomad.eligible()


def test_an_operators_drain_or_ineligibility_is_left_alone(host, nomad):
    """It comes before our drain, or takes it over, or follows an earlier drain of ours."""
    nomad.boot().run("render", "batch")

    def operator(*words):
        nomad("node", *words, nomad.node_id)

    def drain_and_resume(meanwhile=lambda: None):
        host.begin_drain()
        wait_for(lambda: host.waiting() == ["allocation render.main[0]"] and nomad.node()["DrainStrategy"])
        meanwhile()
        host.lastcall("resume")
        host.wait_phase("watching")
        return nomad.node()

    operator("eligibility", "-disable")
    assert not drain_and_resume()["DrainStrategy"] and not nomad.eligible()
    operator("eligibility", "-enable")
    drain = ("drain", "-enable", "-detach", "-yes", "-deadline=2h")
    operator(*drain)
    assert drain_and_resume()["DrainStrategy"]["Deadline"] == 7200 * SECOND
    operator("drain", "-disable", "-yes")
    assert drain_and_resume(lambda: operator(*drain))["DrainStrategy"]["Deadline"] == 7200 * SECOND
    assert not host.names("signal")
    operator("drain", "-disable", "-yes")
    drain_and_resume(lambda: operator("drain", "-enable", "-yes", "-force", "-m", "bad disk"))
    assert not nomad.eligible()


def test_a_drain_that_another_tool_cancels_is_started_again_on_a_spot_notice(cloud, host, nomad):
    nomad.boot().run("render", "batch")
    cloud.imds.spot()
    wait_for(lambda: nomad.node()["DrainStrategy"])
    nomad("node", "drain", "-disable", "-yes", nomad.node_id)
    wait_for(lambda: "nomad" in host.problems())
    assert nomad.node()["DrainStrategy"]["Deadline"] > 0


@pytest.mark.parametrize("fault", ["restarts", "hangs"])
def test_a_client_that_fails_in_mid_drain_delays_no_hook_and_is_drained_once_back(cloud, host, nomad, fault):
    nomad.boot().run("render", "batch", stop_takes=1)
    host.hook("drain", "sleep 2; record drained")
    deadline = cloud.imds.spot(48)
    wait_for(lambda: "allocation render.main[0]" in host.waiting())
    host.signal("nomad.service", "KILL" if fault == "restarts" else "STOP")
    host.wait_record("drained")
    holds(lambda: host.status()["phase"] == "draining", 6)
    host.systemctl("start", "nomad.service") if fault == "restarts" else host.signal("nomad.service", "CONT")
    assert host.wait_phase("drained", 60)["outcome"] == "forced"
    assert host.wait_event("render", "down") < deadline


def test_a_token_that_is_refused_or_sees_too_little_is_named_and_stops_no_other_step(host, nomad):
    nomad.boot(secure=True)
    host.hook("post-drain")

    def drain_with(policy):
        nomad.give_token(policy)
        host.systemctl("restart", "lastcall.service")
        host.container.run(["lastcall", "drain"], env=host.env, check=False)
        outcome, problems = host.status()["outcome"], json.dumps(host.problems())
        levels = {check["level"] for id, check in host.doctor().items() if id.startswith("nomad")}
        assert (outcome, "fail" in levels) == ("incomplete", True) and nomad.token not in problems
        nomad.give_token(POLICY)
        host.lastcall("resume")
        host.wait_phase("watching")
        return problems

    assert "node { policy" in drain_with(POLICY.replace('"write"', '"read"'))
    assert "agent { policy" in drain_with('node { policy = "write" }')
    assert "read-job" in drain_with('agent { policy = "read" }\nnode { policy = "write" }')
    assert host.record() == ["post-drain manual"] * 3 and nomad.eligible()


def test_work_in_a_namespace_that_the_token_cannot_see_is_still_waited_for(host, nomad):
    nomad.boot(secure=True)
    nomad("namespace", "apply", "secret")
    nomad.run("render", "batch", namespace="secret")
    assert "allocation secret/render.main[0]" in host.lastcall("drain", "--dry-run")
    nomad.give_token(POLICY.replace('"*"', '"default"'))
    host.systemctl("restart", "lastcall.service")
    host.begin_drain()
    wait_for(lambda: host.waiting() == ["Nomad's drain"])
    holds(lambda: host.status()["phase"] == "draining", 3)
    nomad("job", "stop", "-detach", "-namespace=secret", "render")
    assert host.wait_phase("drained")["outcome"] == "clean"


def test_the_launch_gate_waits_for_the_node(cloud, host, nomad):
    nomad.boot()
    host.systemctl("stop", "lastcall.service", "nomad.service")
    cloud.group.add_launch_hook()
    cloud.group.launch()
    host.systemctl("start", "lastcall.service")
    wait_for(lambda: host.waiting() == ["nomad"])
    assert not cloud.instance.action("lastcall-launch").result
    host.systemctl("start", "nomad.service")
    assert cloud.instance.wait_result("lastcall-launch") == "CONTINUE"


def test_doctor_names_only_the_jobs_whose_grace_a_spot_notice_cuts(host, nomad):
    """In two minutes the reserve is 30 s at most, whatever is set."""
    nomad.boot()
    nomad.run("quick", kill_timeout=20)
    nomad.run("slow", kill_timeout=30)
    host.container.write("/etc/lastcall/config.d/reserve.toml", 'agent.reserve = "45s"')
    assert host.doctor()["nomad-grace"]["message"].startswith("slow.main[0] may take over 27s")


def test_doctor_suggests_the_setting_and_its_fix_works(host, nomad):
    nomad.boot(enabled=False)
    check = host.doctor()["nomad"]
    assert check["level"] == "warn" and "the Nomad client on this host" in check["message"]
    host.container.run("\n".join(["set -e", *commands(check["fix"])]), env=host.env)
    assert host.doctor()["nomad"]["message"] == f"node {nomad.node_id[:8]} is ready and eligible"
    host.configure(f'nomad.address = "{nomad.address("server")}"')
    assert "it is not a client" in host.doctor()["nomad"]["message"]
