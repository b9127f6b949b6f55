"""The packages in dist/, installed, upgraded and removed under a real systemd."""
import json
import shutil
import subprocess

import pytest

from harness.container import CLOSED_ENDPOINTS, ROOTFS, PATH
from harness.packages import (ARCH, ARCHES, DIST, PACKAGING, checksum, output, package, point_at, put,
                              wait_active)
from harness.tools import require_tool
from harness.waiting import holds, wait_for

pytest_plugins = "harness.container"
pytestmark = [pytest.mark.full, pytest.mark.xdist_group("packages")]

CONFIG = "/etc/lastcall/config.toml"
HOOKS = "/etc/lastcall/hooks"
INSTALL = {"deb": "dpkg --force-confold -i", "rpm": "rpm -U"}
REMOVE = {"deb": "dpkg -r lastcall", "rpm": "rpm -e lastcall"}
SHELL_SPEC = ("Name: sh\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\nProvides: /bin/sh\n"
              "%description\n%files\n")


@pytest.fixture(scope="module")
def next_version(tmp_path_factory):
    """A folder with the same packages as version 99, whose default configuration has changed."""
    folder = tmp_path_factory.mktemp("next")
    stage = folder / "stage"
    stage.mkdir()
    output("tar", "-xzf", package("tar.gz"), "-C", stage, "--strip-components=1")
    output("gunzip", stage / "usr/share/man/man1/lastcall.1.gz")
    (stage / CONFIG[1:]).write_text("# Version 99\n")
    output(PACKAGING / "package/pack", stage, "99", ARCH, folder)
    output("sh", "-c", "sha256sum lastcall* >SHA256SUMS", cwd=folder)
    return folder


def add_rpm(container):
    """Lends the Debian container this machine's rpm, and tells its database that there is a shell."""
    container.copy(shutil.which("rpm"), "/usr/bin/rpm")
    container.copy_libraries(shutil.which("rpm"))
    for name in ("rpmrc", "macros"):
        container.copy(f"/usr/lib/rpm/{name}", f"/usr/lib/rpm/{name}")
    folder = container.folder / "rpm"
    folder.mkdir()
    (folder / "sh.spec").write_text(SHELL_SPEC)
    output("rpmbuild", "-bb", "-D", f"_topdir {folder}", "-D", f"_dbpath {folder}/db", folder / "sh.spec")
    container.run(["rpm", "-i", put(container, next(folder.glob("RPMS/*/*.rpm")))])


@pytest.fixture
def system(container, cloud, kind):
    """A running system with no lastcall yet."""
    point_at(container, cloud)
    container.boot()
    if kind == "rpm":
        add_rpm(container)
    return container


def install(container, kind, path=None):
    path = path or package(kind)
    if kind in INSTALL:
        container.run(f"{INSTALL[kind]} {put(container, path)}")
    else:
        install_with_script(container, path)


def install_with_script(container, path, *options, check=True):
    return container.run([put(container, PACKAGING / "install.sh"), "--package", put(container, path),
                          "--sha256", checksum(path), *options], check=check)


def enabled(container):
    return container.output("systemctl is-enabled lastcall.service", check=False) == "enabled"


def exists(container, path):
    return container.run(["test", "-e", path], check=False).returncode == 0


def assert_drill_passes(text):
    status = json.loads(text)
    assert (status["notice"], status["outcome"]) == ("spot", "clean")


@pytest.mark.parametrize("kind", ["deb", "rpm", "tar.gz"])
@pytest.mark.parametrize("first", ["this version", "the first release"])
def test_an_upgrade_in_mid_drain_waits_for_the_running_hook_and_goes_on(system, cloud, kind, next_version,
                                                                        first):
    def status():
        return json.loads(system.read("/run/lastcall/status.json"))

    cloud.group.add_hook()
    targets = cloud.elb.add_target_group(delay=3600)  # It keeps the drain open while no hook runs.
    install(system, kind, package(kind, folder=DIST if first == "this version" else
                                  require_tool("released", "dist")))
    wait_active(system)
    assert enabled(system)
    assert_drill_passes(system.output("cd / && lastcall drill spot --json"))

    system.write(CONFIG, 'log.level = "debug"\n')
    system.write(f"{HOOKS}/pre-drain.d/10-wait", "#!/bin/sh\necho pre-drain >>/var/log/record\n"
                 "until [ -e /var/log/go ]; do sleep 0.1; done\n", 0o755)
    system.write(f"{HOOKS}/drain.d/10-once", "#!/bin/sh\necho drain >>/var/log/record\n", 0o755)
    cloud.group.scale_in()
    wait_for(lambda: system.read("/var/log/record").split() == ["pre-drain"])
    episode, pid = status()["episode"], system.show("lastcall.service", "MainPID")

    install(system, kind, package(kind, folder=next_version))
    holds(lambda: system.show("lastcall.service", "MainPID") == pid, 2)
    system.write("/var/log/go", "")
    wait_for(lambda: system.show("lastcall.service", "MainPID") not in ("0", pid))
    wait_for(lambda: status().get("agent_version") and status()["phase"] == "draining")
    assert system.read(CONFIG) == 'log.level = "debug"\n'
    assert not any(action.result for action in cloud.instance.actions)

    targets.finish_draining()
    assert cloud.instance.wait_result() == "CONTINUE"
    assert (status()["episode"], status()["outcome"]) == (episode, "clean")
    assert system.read("/var/log/record").split() == ["pre-drain", "drain"]


@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_going_back_to_the_first_release_as_the_manual_says(system, cloud, kind):
    cloud.group.add_hook()
    install(system, kind)
    wait_active(system)
    system.run("lastcall drain")
    system.run("lastcall resume")

    install_with_script(system, package(kind, folder=require_tool("released", "dist")))
    wait_for(lambda: "agent_version" not in system.read("/run/lastcall/status.json"))
    cloud.group.scale_in()
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("kind", ["deb"])
def test_a_hold_survives_an_upgrade(system, cloud, kind, next_version):
    cloud.group.add_hook()
    install(system, kind)
    wait_active(system)
    system.run("systemd-run --unit=job --uid=nobody lastcall hold -- sh -c 'touch /tmp/begun; sleep 1000'")
    wait_for(lambda: exists(system, "/tmp/begun"))
    cloud.group.scale_in()
    action, pid = cloud.instance.action(), system.show("lastcall.service", "MainPID")
    wait_for(lambda: action.heartbeats)

    install(system, kind, package(kind, folder=next_version))
    wait_for(lambda: system.show("lastcall.service", "MainPID") not in ("0", pid))
    holds(lambda: not action.result and system.run("lastcall hold -- true", check=False).returncode == 75, 2)
    system.run("systemctl stop job")
    assert cloud.instance.wait_result() == "CONTINUE"


@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_removal_stops_the_agent_and_leaves_the_users_hooks(system, kind):
    install(system, kind)
    wait_active(system)
    system.write(f"{HOOKS}/drain.d/10-mine", "#!/bin/sh\n", 0o755)
    system.run(REMOVE[kind])
    for unit in ("lastcall.service", "lastcall-shutdown.service"):
        assert (system.show(unit, "ActiveState"), system.show(unit, "LoadState")) == ("inactive", "not-found")
    assert not exists(system, "/usr/bin/lastcall")
    assert system.output("find /etc/systemd -name 'lastcall*'") == ""
    assert exists(system, f"{HOOKS}/drain.d/10-mine")

    install(system, kind)
    wait_active(system)
    assert enabled(system)


@pytest.mark.parametrize("kind", ["deb"])
def test_a_purge_takes_the_state_but_not_the_hooks(system, kind):
    install(system, kind)
    wait_active(system)
    system.write(f"{HOOKS}/drain.d/10-mine", "#!/bin/sh\n", 0o755)
    system.run("dpkg --purge lastcall")
    assert sorted(system.output("find /etc /var/lib -path '*lastcall*' -type f").split()) == [
        "/etc/lastcall/environment", f"{HOOKS}/drain.d/10-mine"]


@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_an_upgrade_does_not_wake_a_disabled_agent(system, kind, next_version):
    install(system, kind)
    wait_active(system)
    system.run("systemctl disable --now lastcall.service")
    install(system, kind, package(kind, folder=next_version))
    assert not enabled(system)
    assert system.output("systemctl list-jobs --no-legend 'lastcall*'") == ""
    assert system.show("lastcall.service", "ActiveState") == "inactive"


@pytest.mark.parametrize("kind", ["deb", "rpm", "tar.gz"])
def test_an_image_build_starts_nothing_and_keeps_no_state(system, kind):
    install_with_script(system, package(kind), "--no-start")
    assert enabled(system)
    assert system.output("systemctl list-jobs --no-legend 'lastcall*'") == ""
    assert system.show("lastcall.service", "ExecMainPID") == "0"
    assert system.output("find /var/lib /run -maxdepth 1 -name 'lastcall*'") == ""


@pytest.mark.parametrize("kind", ["deb", "rpm", "tar.gz"])
def test_the_script_refuses_another_architecture(system, kind):
    other, = set(ARCHES) - {ARCH}
    done = install_with_script(system, package(kind, other), check=False)
    assert done.returncode == 1 and f"is not lastcall for {ARCH}" in done.stderr
    assert not exists(system, "/usr/bin/lastcall")


def test_the_deb_installs_in_a_chroot_and_runs_at_the_first_boot(container, cloud):
    point_at(container, cloud)
    script = ('mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/upper,workdir=$2/work" "$2/root" && '
              'chroot "$2/root" dpkg -i "$3"')
    output("unshare", "--mount", "sh", "-c", script, "-", ROOTFS, container.folder,
           put(container, package("deb")), env={"PATH": PATH, **CLOSED_ENDPOINTS})
    wait_active(container.boot())


def test_the_rpm_installs_in_an_empty_root(tmp_path, agent):
    def rpm(*words):
        return output("rpm", "--root", tmp_path, "--dbpath", "/db", *words)

    rpm("-i", "--nodeps", "--noscripts", package("rpm"))  # There is no shell in there.
    rpm("--verify", "--nodeps", "lastcall")
    binary = tmp_path / "usr/bin/lastcall"
    assert_drill_passes(output(binary, "drill", "spot", "--json", cwd="/", env=agent.env))
    hook = tmp_path / HOOKS[1:] / "drain.d/10-mine"
    hook.touch()
    rpm("-e", "--noscripts", "lastcall")
    left = subprocess.run(["find", "etc", "usr", "-type", "f"], cwd=tmp_path, capture_output=True, text=True)
    assert left.stdout.split() == [str(hook.relative_to(tmp_path))]
