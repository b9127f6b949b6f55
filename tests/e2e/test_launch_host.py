"""The launch gate's conditions that need a real systemd: launch.units and cloud-init."""
import json

import pytest

from harness.waiting import holds, wait_for

pytest_plugins = "harness.container_host"

LAUNCH = "lastcall-launch"
RESULT = "/run/cloud-init/result.json"


@pytest.fixture
def action(cloud):
    """The instance waits in our launch hook."""
    cloud.group.add_launch_hook()
    cloud.group.launch()
    return cloud.instance.action(LAUNCH)


def assert_awaited(host, action, what):
    wait_for(lambda: what in json.dumps(host.status().get("waiting")), f"the status to name {what}")
    wait_for(lambda: what in host.container.journal("-u", "lastcall"), f"the log to name {what}")
    holds(lambda: not action.result and host.status()["phase"] == "launching", 1.5)


def cloud_init_result(*errors):
    return json.dumps({"v1": {"datasource": "DataSourceEc2Local", "errors": errors}})


def test_a_host_without_cloud_init_or_units_passes(cloud, host, action):
    host.boot()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_the_gate_waits_for_each_of_launch_units(cloud, host, action):
    """One unit is active, and the other is first not installed and then still starting."""
    host.unit("web.service")
    host.configure('launch.units = ["web.service", "cache.service"]')
    host.boot("web.service")
    assert_awaited(host, action, "cache.service")

    host.unit("cache.service", "ExecStartPre=sh -c 'until [ -e /run/go ]; do sleep 0.1; done'")
    host.systemctl("start", "--no-block", "cache.service")
    assert_awaited(host, action, "cache.service")
    host.container.run("touch /run/go")
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_the_gate_waits_for_cloud_init(cloud, host, action):
    """Its result is first absent, then half written."""
    host.unit("cloud-final.service")
    host.boot()
    assert_awaited(host, action, "cloud-init")
    host.container.write(RESULT, cloud_init_result()[:20])
    assert_awaited(host, action, "cloud-init")

    host.container.write(RESULT, cloud_init_result())
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_the_gate_can_be_told_not_to_wait_for_cloud_init(cloud, host, action):
    host.unit("cloud-final.service")
    host.configure("launch.cloud_init = false")
    host.boot()
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"


def test_a_host_whose_cloud_init_failed_is_abandoned(cloud, host, action):
    host.unit("cloud-final.service")
    host.configure('launch.timeout = "6s"')
    host.container.boot().write(RESULT, cloud_init_result("scripts-user failed"))
    host.systemctl("start", "lastcall")
    assert cloud.instance.wait_result(LAUNCH) == "ABANDON"
    wait_for(lambda: "scripts-user failed" in host.container.journal("-u", "lastcall"))


def test_a_host_bound_for_a_warm_pool_waits_for_cloud_init_but_not_for_units(cloud, host):
    cloud.group.add_launch_hook()
    cloud.group.launch(target="Warmed:Stopped")
    host.unit("cloud-final.service")
    host.configure('launch.units = ["absent.service"]')
    host.boot()
    assert_awaited(host, cloud.instance.action(LAUNCH), "cloud-init")
    host.container.write(RESULT, cloud_init_result())
    assert cloud.instance.wait_result(LAUNCH) == "CONTINUE"
