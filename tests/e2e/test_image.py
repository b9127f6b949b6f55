"""The OCI images in dist/."""
import hashlib
import io
import json
import os
import ssl
import tarfile
from datetime import datetime

import pytest

from harness.engines import RealEngine
from harness.packages import ARCHES, PACKAGING, output, package, put, shipped
from harness.tools import REPOSITORY

pytest_plugins = "harness.engines"
pytestmark = pytest.mark.full


class Image:
    def __init__(self, arch):
        self.path = package("oci.tar", arch)
        self._archive = tarfile.open(self.path)
        [self.descriptor] = json.load(self._archive.extractfile("index.json"))["manifests"]
        manifest = json.loads(self.blob(self.descriptor))
        self.config = json.loads(self.blob(manifest["config"]))
        [layer] = manifest["layers"]
        self.root = tarfile.open(fileobj=io.BytesIO(self.blob(layer)))

    def blob(self, descriptor):
        content = self._archive.extractfile("blobs/" + descriptor["digest"].replace(":", "/")).read()
        assert descriptor["digest"] == "sha256:" + hashlib.sha256(content).hexdigest()
        assert descriptor["size"] == len(content)
        return content

    def read(self, path):
        return self.root.extractfile(path).read()


@pytest.mark.parametrize("arch", ARCHES)
def test_it_holds_the_binary_a_ca_bundle_and_under_a_megabyte_more(arch):
    image, binary = Image(arch), shipped(f"{arch}/lastcall").read_bytes()
    assert image.config["architecture"] == image.descriptor["platform"]["architecture"] == ARCHES[arch]
    assert image.read("usr/bin/lastcall") == binary
    authorities = ssl.create_default_context(cadata=image.read("etc/ssl/certs/ca-certificates.crt").decode())
    assert "Amazon Root CA 1" in str(authorities.get_ca_certs())
    unpacked = image.root.offset
    assert image.path.stat().st_size < unpacked <= len(binary) + 1_000_000
    assert [each.name for each in image.root if each.uid or each.mode & 0o022] == ["tmp"]


@pytest.mark.parametrize("arch", ARCHES)
def test_the_same_files_give_the_same_image_in_any_folder_at_any_time(tmp_path, arch):
    image = Image(arch)
    image.root.extractall(tmp_path / "stage")
    for path in (tmp_path / "stage").rglob("*"):
        path.touch()
    version = image.config["config"]["Labels"]["org.opencontainers.image.version"]
    created = int(datetime.fromisoformat(image.config["created"]).timestamp())
    output(PACKAGING / "package/image", tmp_path / "stage", version, arch, tmp_path, umask=0o077,
           env={**os.environ, "SOURCE_DATE_EPOCH": str(created), "TZ": "Asia/Tokyo"})
    assert (tmp_path / image.path.name).read_bytes() == image.path.read_bytes()


@pytest.mark.parametrize("program", ["docker", "podman"])
def test_an_engine_loads_it_and_it_runs_a_drill(host, program):
    engine = RealEngine(host, program).boot("")
    name = engine("load", "-i", put(host.container, package("oci.tar"))).split()[-1]
    endpoints = [f"--env={key}={value}" for key, value in host.env.items() if key.startswith("AWS_")]
    assert "outcome: clean" in engine("run", "--network=host", *endpoints, name, "drill", "spot")


def test_both_architectures_are_pushed_under_one_name(host):
    RealEngine(host, "podman").boot("")
    for arch in ARCHES:
        put(host.container, package("oci.tar", arch))
    digest = host.container.output([put(host.container, PACKAGING / "push-image"), "oci:/root/out:test",
                                    "/root"])
    index = json.loads(host.container.read("/root/out/blobs/" + digest.replace(":", "/")))
    assert {each["platform"]["architecture"] for each in index["manifests"]} == set(ARCHES.values())


def test_the_bottlerocket_example_builds_on_it(host):
    podman = RealEngine(host, "podman").boot("")
    podman("load", "-i", put(host.container, package("oci.tar")))
    for path in (REPOSITORY / "docs/examples/bottlerocket").iterdir():
        host.container.copy(path, f"/root/example/{path.name}")
    podman("build", "--pull=never", "-t", "derived", "/root/example")
    assert "/.bottlerocket/host-containers/current/user-data" in podman(
        "run", "--network=host", "derived", "config")
