"""doctor checks what the service runs, and its fixes work, under a real systemd."""
import json

import pytest

from harness.doctor import Checks, assert_safe_to_paste
from harness.waiting import wait_for

pytest_plugins = "harness.container_host"

MOUNT_ORDER = "/usr/lib/systemd/system/mount.d/lastcall.conf"
SECRET = "AWS_SECRET_ACCESS_KEY"


def examine(host, **env):
    """From a shell that has none of the service's variables."""
    printed = host.container.output("lastcall doctor --json", check=False, env=env)
    checks = Checks(json.loads(printed)["checks"])
    assert_safe_to_paste(checks)
    return checks


def fix(host, id):
    check = examine(host)(id)
    assert check["level"] in ("warn", "fail"), check
    host.container.run(["sh", "-ec", check["fix"]])
    wait_for(lambda: examine(host)(id)["level"] == "ok")
    return check["message"]


def test_the_fixes_for_the_service(host):
    host.unit("web.service")
    host.container.boot()
    assert "not running" in fix(host, "service")
    host.systemctl("disable", "lastcall")
    assert "not enabled" in fix(host, "service")

    host.systemctl("start", "web")
    host.configure('systemd.units = ["web.service"]')
    pid = host.container.show("lastcall", "MainPID")
    assert "other settings" in fix(host, "service") and host.container.show("lastcall", "MainPID") == pid
    host.container.run("echo NO_PROXY=example.com >>/etc/lastcall/environment")
    assert "other settings" in fix(host, "service") and host.container.show("lastcall", "MainPID") != pid
    host.lastcall("drain")
    assert host.state("web.service") == "inactive"


def test_a_nofail_mount_that_an_old_systemd_would_take_early_is_named_with_its_drop_in(host):
    host.container.write(MOUNT_ORDER, "")  # As if systemd ignored it.
    host.container.write("/etc/fstab", "tmpfs /my-data tmpfs nofail 0 0\ntmpfs /sound tmpfs defaults 0 0\n")
    host.hook("drain", "sleep 1; mountpoint -q /my-data && record mounted")
    host.boot().systemctl("mask", "--now", "systemd-logind.service")
    assert r"my\x2ddata.mount" in fix(host, "mounts")
    host.container.poweroff()
    assert host.record() == ["mounted"]


@pytest.mark.parametrize("cloud", [{"tls": True}], indirect=True)
def test_a_host_with_no_ca_bundle_is_told_so_and_that_of_el10_is_found(cloud, host):
    host.container.write("/etc/lastcall/environment", "".join(
        f"{name}={value}\n" for name, value in host.env.items() if name != "AWS_CA_BUNDLE"))
    host.container.boot().run("rm /etc/ssl/certs/ca-certificates.crt; systemctl start lastcall")
    wait_for(lambda: "no CA bundle" in host.container.journal("-u", "lastcall"))
    assert examine(host)("certificates")["level"] == "fail" and not cloud.calls()

    host.container.copy(cloud.certificate, "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem")
    wait_for(lambda: cloud.calls("DescribeLifecycleHooks", "ok"))
    assert "certificates" not in examine(host).ids("fail")


@pytest.mark.parametrize("place", ["file", "drop-in"])
def test_stale_keys_of_the_service_are_found_though_the_shell_has_good_ones(cloud, host, place):
    stale, good = cloud.api.keys.issue(), cloud.api.keys.issue()
    stale.expires = 0
    lines = [f"AWS_ACCESS_KEY_ID={stale.id}", f"{SECRET}={stale.secret}"]
    host.boot()
    assert examine(host)("credentials")["level"] == "ok"
    if place == "file":
        host.container.run("cat >>/etc/lastcall/environment", input="\n".join(lines).encode())
    else:
        host.container.write("/etc/systemd/system/lastcall.service.d/keys.conf",
                             "[Service]\n" + "".join(f"Environment={line}\n" for line in lines))
        host.systemctl("daemon-reload")
    checks = examine(host, AWS_ACCESS_KEY_ID=good.id, AWS_SECRET_ACCESS_KEY=good.secret)
    assert checks("credentials")["level"] == "fail"


@pytest.mark.parametrize("line", [
    "{name}={head}{tail}\r\n", "  {name} = {head}{tail}  \n", '{name}="{head}{tail}"',
    "{name}='{head}' {tail}\n",
    "{name}={head}\\\n{tail}\n", '{name}="{head}\\\n{tail}"\n', "{name}=wrong\n; note\n{name}={head}{tail}\n",
    "{name}={head}{tail}\nexport {name}=wrong\n#{name}=wrong\n", "{name}={head}{tail} # a note\n"], ids=repr)
def test_the_file_is_read_as_systemd_reads_it(cloud, host, line):
    """A hook shows what the service got, and `policy` what the commands take it to get."""
    text = line.format(name="AWS_REGION", head=cloud.region[:4], tail=cloud.region[4:])
    host.container.write("/etc/lastcall/environment",
                         "".join(f"{name}={value}\n" for name, value in host.env.items()) + text)
    host.hook("notice", 'record "$AWS_REGION"')
    host.boot().begin_drain()
    [region] = wait_for(host.record)
    policy = json.loads(host.container.output("lastcall policy --group web"))
    assert policy["Statement"][1]["Resource"][0].split(":")[3] == region
