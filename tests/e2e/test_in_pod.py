"""What the agent does differently in a pod, where no API server is needed to see it."""
import os

import pytest

from harness.doctor import examine
from harness.holders import NOBODY
from harness.imds import TOKEN
from harness.pod_files import PodFiles


def mount_config(agent, options="ro", mode=0o644):
    volume = PodFiles(agent).mount(agent.root / "config.d", options)
    volume.write({"chart.toml": 'rebalance.action = "cordon"\n'}, mode)
    return volume


def test_a_config_map_is_trusted_though_its_folder_is_open_to_all(agent):
    mount_config(agent)
    assert agent.json("config")["settings"]["rebalance.action"]["value"] == "cordon"


@pytest.mark.parametrize("fault", ["no pod", "writable mount", "writable file", "another's folder",
                                   "another's link"])
def test_nothing_else_that_is_open_to_all_is_trusted(agent, fault):
    volume = mount_config(agent, "rw" if fault == "writable mount" else "ro",
                          0o666 if fault == "writable file" else 0o644)
    if fault == "no pod":
        del agent.env["KUBERNETES_SERVICE_HOST"]
    if fault.startswith("another's"):
        os.lchown(volume.folder / ("..data" if fault.endswith("link") else ""), NOBODY, NOBODY)
    assert "not trusted" in agent.cli("config", expect=2).stderr


def test_hooks_run_from_a_config_map(agent, cloud):
    volume = PodFiles(agent).mount(agent.hooks.folder / "drain.d")
    volume.write({"10-save": f"#!/bin/sh\necho saved >{agent.root}/saved\n"}, 0o755)
    agent.start()
    cloud.imds.spot()
    agent.wait_status(phase="drained", outcome="clean")
    assert (agent.root / "saved").read_text() == "saved\n"


def test_a_token_that_never_comes_is_blamed_on_the_hop_limit(agent, cloud):
    PodFiles(agent)
    cloud.imds.faults.set(TOKEN, "slow")
    agent.start().wait_log("the likely cause is a metadata hop limit of 1")
    agent.wait_for(lambda: "hop limit" in (agent.status()["sources"]["spot"]["error"] or ""))
    check = examine(agent)("metadata")
    assert "hop limit" in check["message"] and "--http-put-response-hop-limit 2" in check["fix"]


@pytest.mark.parametrize("in_pod", [True, False], ids=["refused in a pod", "slow on a host"])
def test_other_faults_are_not_blamed_on_the_hop_limit(agent, cloud, in_pod):
    if in_pod:
        PodFiles(agent)
        cloud.imds.refuse()
    else:
        cloud.imds.faults.set(TOKEN, "slow")
    message = examine(agent)("metadata")["message"]
    assert "no IMDSv2 token" in message and "hop limit" not in message


@pytest.mark.parametrize("settings, message", [
    ({"kubernetes.enabled": "auto"}, "set automountServiceAccountToken to true"),
    ({"kubernetes.kubeconfig": "/no/such/kubeconfig"}, "/no/such/kubeconfig")], ids=["token", "kubeconfig"])
def test_missing_credentials_do_not_mean_no_pods(agent, cloud, settings, message):
    PodFiles(agent)
    agent.start(settings)
    cloud.imds.spot(6)
    status = agent.wait_status(phase="drained", outcome="incomplete")
    assert any(message in problem["cause"] for problem in status["problems"])


def test_doctor_in_the_pod_warns_of_the_hosts_own_service(agent):
    agent.start()
    assert "stop it first" in agent.cli("run", expect=1).stderr
    assert "second-agent" not in examine(agent).ids("warn")
    PodFiles(agent)
    assert "has the package too" in examine(agent)("second-agent")["message"]
    (agent.state_dir / "refused-start").write_text("2020-01-01T00:00:00Z")
    assert "keep the chart off this node" in agent.cli("run", expect=1).stderr
    assert "second-agent" not in examine(agent).ids("warn")


def test_a_hook_gets_the_variables_that_describe_the_pod(agent, cloud):
    PodFiles(agent)
    agent.env["NODE_NAME"] = "node-1"
    hook = agent.hook("drain")
    agent.start()
    cloud.imds.spot()
    assert hook.wait().env.items() >= {"NODE_NAME": "node-1", "KUBERNETES_SERVICE_HOST": "127.0.0.1"}.items()


def test_the_pre_stop_command_waits_for_a_drain_its_report_and_its_release(agent, cloud, webhook):
    cloud.group.add_hook()
    webhook.faults.set("*", "slow")
    agent.start({"webhook": [{"url": webhook.url}]}).wait_phase("watching")
    assert agent.cli("wait-for-drain").stdout == ""
    holder = agent.spawn("hold", "--run-dir", agent.run_dir, "--", "sh", "-c", "echo held; exec sleep 100",
                         bare=True)
    assert holder.stdout.readline() == "held\n"
    cloud.group.scale_in()
    agent.wait_phase("draining")
    waiting = agent.spawn("wait-for-drain")
    assert waiting.stdout.readline().startswith("Waiting for the drain")
    agent.wait_polls()
    assert waiting.poll() is None
    holder.terminate()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert waiting.poll() is None, "the reports are still being sent"
    webhook.faults.heal()
    agent.finish(waiting)
    assert agent.json("status")["pending_calls"] == 0
