"""install.sh, the user data and the Packer template."""
import email
import functools
import hashlib
import http.server
import json
import shutil
import subprocess
import threading

import pytest
import yaml

from harness.container import CLOSED_ENDPOINTS
from harness.packages import PACKAGING, checksum, output, package, point_at, put, wait_active
from harness.server import self_signed
from harness.tools import require_tool
from harness.waiting import holds, wait_for

pytest_plugins = "harness.container"

SUM = "ab" * 32
URL = "https://packages.example.com/lastcall.rpm"
NODE = ["--cluster", "shop", "--api-server", "https://eks.example.com", "--certificate-authority", "Q0E=",
        "--service-cidr", "172.20.0.0/16"]


def run(script, *words):
    return subprocess.run([PACKAGING / script, *words], capture_output=True, text=True)


def user_data(kind, *options, location=URL, sha256=SUM):
    return output(PACKAGING / "user-data", kind, "--package", location, "--sha256", sha256, *options)


def mime_parts(text):
    return {part.get_content_type(): part.get_payload()
            for part in email.message_from_string(text).get_payload()}


@pytest.mark.parametrize("words, message", [
    ([], "--package is required"),
    (["--package"], "needs a value"),
    (["--package", "a.deb"], "64 hexadecimal digits"),
    (["--package", "a.deb", "--sha256", SUM[1:]], "64 hexadecimal digits"),
    (["--package", "http://127.0.0.1:9/a.deb", "--sha256", SUM], "a file, https:// or s3://"),
    (["--package", "a.zip", "--sha256", SUM], ".deb, .rpm or .tar.gz"),
    (["--force"], "unknown argument"),
])
def test_the_installer_refuses_bad_usage(words, message):
    done = run("install.sh", *words)
    assert done.returncode == 2 and message in done.stderr.splitlines()[0]


def test_the_installer_refuses_a_wrong_checksum(tmp_path):
    (tmp_path / "a.deb").write_bytes(b"tampered")
    done = run("install.sh", "--package", tmp_path / "a.deb", "--sha256", SUM)
    assert done.returncode == 1
    assert f"{hashlib.sha256(b'tampered').hexdigest()}, not {SUM}; nothing was installed" in done.stderr


@pytest.mark.parametrize("words, message", [
    (["plain", "--package", "lastcall.deb", "--sha256", SUM], "--package must start with"),
    (["plain", "--package", URL], "64 hexadecimal digits"),
    (["ecs", "--package", URL, "--sha256", SUM], "needs --cluster"),
    (["eks", "--package", URL, "--sha256", SUM, "--cluster", "shop"], "need all of"),
])
def test_user_data_refuses_bad_usage(words, message):
    done = run("user-data", *words)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr.splitlines()[0]


def test_user_data_too_large_for_ec2_is_refused(tmp_path):
    (tmp_path / "big.toml").write_text("# padding\n" * 1500)
    done = run("user-data", "plain", "--package", URL, "--sha256", SUM, "--config", tmp_path / "big.toml")
    assert (done.returncode, done.stdout) == (1, "") and "at most 16384" in done.stderr


def test_self_managed_nodes_get_a_node_config_and_managed_ones_do_not():
    assert yaml.safe_load(mime_parts(user_data("eks", *NODE))["application/node.eks.aws"]) == {
        "apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig",
        "spec": {"cluster": {"name": "shop", "apiServerEndpoint": "https://eks.example.com",
                             "certificateAuthority": "Q0E=", "cidr": "172.20.0.0/16"}}}
    assert list(mime_parts(user_data("eks"))) == ["text/x-shellscript"]


@pytest.mark.full
def test_cloud_init_accepts_the_plain_user_data(tmp_path):
    root = require_tool("packaging", "cloud-init")
    (tmp_path / "user-data").write_text(user_data("plain"))
    assert "Valid cloud-config" in output(
        "/usr/bin/python3", root / "usr/bin/cloud-init", "schema", "--config-file", tmp_path / "user-data",
        env={"PYTHONPATH": root / "usr/lib/python3/dist-packages"})


@pytest.mark.full
@pytest.mark.parametrize("location", [URL, "s3://packages/lastcall.rpm", "lastcall.rpm"])
def test_packer_accepts_the_template(tmp_path, location):
    require_tool("packaging")
    (tmp_path / "lastcall.rpm").touch()
    variables = {"region": "eu-west-1", "source_ami": "ami-12345678", "package": location, "sha256": SUM}
    assert output(shutil.which("packer"), "validate", *(f"-var={k}={v}" for k, v in variables.items()),
                  PACKAGING / "packer", cwd=tmp_path,
                  env={"HOME": str(tmp_path), "CHECKPOINT_DISABLE": "1", **CLOSED_ENDPOINTS}).strip() in (
        "", "The configuration is valid.")


@pytest.fixture
def download(tmp_path):
    """The .deb on an HTTPS server: its URL, as if presigned, and the certificate to trust."""
    deb = package("deb")
    context, certificate = self_signed(tmp_path)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=deb.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/{deb.name}?key=it's&x=$1", certificate
        server.shutdown()


@pytest.mark.full
@pytest.mark.parametrize("kind, options", [("plain", []), ("ecs", ["--cluster", "shop"]), ("eks", NODE)])
def test_user_data_brings_the_agent_up_during_boot(container, cloud, download, tmp_path, kind, options):
    url, certificate = download
    settings = 'hooks.env.PRICE = "$5 `net`"\n\nspot.interval = "750ms"\n'
    (tmp_path / "settings.toml").write_text(settings)
    text = user_data(kind, *options, "--config", tmp_path / "settings.toml", location=url,
                     sha256=checksum(package("deb")))
    if kind == "plain":
        (_, _, script), = yaml.safe_load(text)["runcmd"]
    else:
        script = mime_parts(text)["text/x-shellscript"] if kind == "eks" else text
    point_at(container, cloud)
    container.write("/etc/ecs/ecs.config", "")
    container.write("/root/user-data", script)
    # Stands in for cloud-init's last stage, which the boot waits for.
    container.write("/etc/systemd/system/cloud-final.service",
                    "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=sh /root/user-data\n"
                    f"Environment=CURL_CA_BUNDLE={put(container, certificate)}\n")
    container.write("/etc/systemd/system/multi-user.target.d/user-data.conf",
                    "[Unit]\nWants=cloud-final.service\n")
    container.boot()
    wait_active(container, "cloud-final.service")
    wait_active(container)
    assert container.read("/etc/lastcall/config.d/50-user-data.toml") == settings
    assert container.read("/etc/ecs/ecs.config") == ("ECS_CLUSTER=shop\n" if kind == "ecs" else "")


@pytest.mark.full
@pytest.mark.parametrize("kind, options", [("plain", []), ("ecs", ["--cluster", "shop"]), ("eks", [])])
def test_real_cloud_init_runs_the_user_data_through_to_the_launch_hook(container, cloud, download, kind,
                                                                       options, tmp_path):
    """Its image knows only the NoCloud source. A later script shows that the gate waits for all of it."""
    url, certificate = download
    container.image = require_tool("container-cloud-init", ".specs").with_name("root")
    (tmp_path / "settings.toml").write_text('[hook.ready]\nstage = "launch"\nuser = "nobody"\n'
                                            'run = ["/usr/bin/touch", "/tmp/it\'s $ready"]\n')
    seed = "/var/lib/cloud/seed/nocloud"
    container.write(f"{seed}/meta-data", f"instance-id: {cloud.instance.id}\n")
    container.write(f"{seed}/user-data", user_data(kind, *options, "--config", tmp_path / "settings.toml",
                                                   location=url, sha256=checksum(package("deb"))))
    container.write("/etc/cloud/cloud.cfg.d/99-slow.cfg",
                    "locale: false\ncloud_final_modules: [scripts-user, scripts-per-boot]")
    container.write("/var/lib/cloud/scripts/per-boot/slow",
                    "#!/bin/sh\nuntil [ -e /run/go ]; do sleep 0.1; done\n", 0o755)
    container.copy(certificate, "/etc/ssl/certs/ca-certificates.crt")
    container.write("/etc/ecs/ecs.config", "")
    point_at(container, cloud)
    cloud.group.add_launch_hook()
    cloud.group.launch()

    container.boot(wait=False)
    wait_for(lambda: "cloud-init" in container.read("/run/lastcall/status.json"), timeout=120)
    holds(lambda: not cloud.instance.action("lastcall-launch").result, 2)
    container.run("touch /run/go")
    assert cloud.instance.wait_result("lastcall-launch") == "CONTINUE"
    result = json.loads(container.read("/run/cloud-init/result.json"))["v1"]
    assert "NoCloud" in result["datasource"] and not result["errors"]
    assert container.output(["stat", "-c", "%U", "/tmp/it's $ready"]) == "nobody"


@pytest.mark.full
def test_an_s3_package_is_fetched_with_the_aws_cli_once_that_works(container, cloud):
    deb = package("deb")
    point_at(container, cloud)
    container.write("/usr/bin/aws", '#!/bin/sh\necho "$1 $2 $4" >>/root/calls\n'
                    f'[ "$(wc -l </root/calls)" -gt 1 ] && cp {put(container, deb)} "$5"\n', 0o755)
    container.boot().run([put(container, PACKAGING / "install.sh"), "--package", "s3://packages/lastcall.deb",
                          "--sha256", checksum(deb).upper()])
    wait_active(container)
    assert container.read("/root/calls").splitlines() == ["s3 cp s3://packages/lastcall.deb"] * 2


@pytest.mark.full
def test_cleaning_an_image_leaves_no_instance_state(container, cloud):
    point_at(container, cloud)
    container.write("/var/lib/ecs/data/agent.db", "the builder")
    container.boot().run(["dpkg", "-i", put(container, package("deb"))])
    wait_active(container)
    container.run([put(container, PACKAGING / "packer/clean.sh")])
    container.poweroff()
    disk = container.folder / "upper"
    assert [*disk.glob("var/lib/lastcall*"), *disk.glob("var/lib/ecs/data/*")] == []
    assert container.read("/etc/machine-id") == ""
    wait_active(container.boot())
