"""The static binaries in dist/: how they are linked, what comes with them, and that they stand alone."""
import hashlib
import json
import shutil
import ssl
import subprocess

import pytest

from harness import dns
from harness.packages import ARCH, ARCHES, DIST, output, package, shipped
from harness.waiting import wait_for
from harness.webhook import Webhook

pytestmark = pytest.mark.full

AMAZON_LINUX = "etc/pki/tls/certs/ca-bundle.crt"
DEBIAN = "etc/ssl/certs/ca-certificates.crt"
SIZE_LIMIT = 8_500_000
NAME = "hooks.lastcall.test"


@pytest.mark.parametrize("arch", ARCHES)
def test_the_binary_is_static_position_independent_hardened_and_small(arch):
    binary = shipped(f"{arch}/lastcall")
    elf = output("readelf", "--wide", "--file-header", "--segments", "--dynamic", "--sections", binary)
    stack, = [line for line in elf.splitlines() if "GNU_STACK" in line]
    assert "Position-Independent Executable" in elf and "GNU_RELRO" in elf and "BIND_NOW" in elf
    assert " RW " in stack and " RWE " not in elf
    assert not any(word in elf for word in ("INTERP", "NEEDED", "TEXTREL", "RUNPATH", ".symtab"))
    assert binary.stat().st_size <= SIZE_LIMIT


@pytest.mark.parametrize("arch", ARCHES)
def test_the_binary_does_not_say_where_it_was_built(arch):
    content = shipped(f"{arch}/lastcall").read_bytes()
    assert b"/sysroot/" not in content and bytes(DIST.parent) + b"/" not in content


def test_the_checksums_cover_every_package():
    checked = output("sha256sum", "--check", "--strict", shipped("SHA256SUMS"), cwd=DIST)
    for arch in ARCHES:
        for kind in ("deb", "rpm", "tar.gz", "cdx.json"):
            assert f"{package(kind, arch).name}: OK" in checked


@pytest.mark.parametrize("arch", ARCHES)
def test_the_bill_of_materials_and_the_licences_match_the_binary(arch):
    content = shipped(f"{arch}/lastcall").read_bytes()
    sbom = json.loads(package("cdx.json", arch).read_text())
    licences = shipped(f"{arch}/THIRD-PARTY-LICENSES").read_text()
    versions = {component["name"]: component["version"] for component in sbom["components"]}
    assert sbom["metadata"]["component"]["hashes"][0]["content"] == hashlib.sha256(content).hexdigest()
    assert f"OpenSSL {versions['openssl'].split('-')[0]} ".encode() in content
    assert all(f"\n{name} (Debian source: " in licences for name in versions)
    assert "Boost Software License" in licences and "GNU LESSER GENERAL PUBLIC LICENSE" in licences


@pytest.mark.parametrize("scenario", ["spot", "scale-in", "kubernetes", "ecs", "rebalance", "launch",
                                      "maintenance", "shutdown", "hold"])
def test_a_drill_ends_the_same_on_the_other_architecture(agent, scenario):
    other, = set(ARCHES) - {ARCH}
    commands = [[shipped(f"{ARCH}/lastcall")], [f"qemu-{other}", shipped(f"{other}/lastcall")]]
    drills = [subprocess.Popen([*command, "drill", scenario, "--json"], env=agent.env, cwd="/",
                               stdout=subprocess.PIPE) for command in commands]
    native, emulated = [json.loads(drill.communicate(timeout=300)[0]) for drill in drills]
    assert [drill.returncode for drill in drills] == [0, 0]
    for field in ("phase", "notice", "outcome"):
        assert emulated[field] == native[field]


@pytest.fixture
def name_server():
    with dns.name_server() as address:
        yield address


def certificate(folder, file, name):
    """Returns a self-signed certificate, and the context of a server that presents it."""
    path, key = folder / f"{file}.crt", folder / f"{file}.key"
    output("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}",
           "-addext", f"subjectAltName=DNS:{name}", "-out", path, "-keyout", key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key)
    return path, context


@pytest.fixture
def report_from_chroot(tmp_path, cloud, name_server):
    """Has the binary, alone in a root with a resolv.conf and a CA bundle, report a Spot notice over HTTPS."""
    root, log = tmp_path / "root", tmp_path / "log"

    def report(bundle, trusted, served, until):
        with Webhook(tls=served) as webhook, open(log, "w") as errors:
            files = {bundle: trusted.read_text(), "etc/resolv.conf": f"nameserver {name_server}\n",
                     "etc/nsswitch.conf": "hosts: sss myhostname dns\n",
                     "etc/lastcall/config.toml": f'[[webhook]]\nurl = "https://{NAME}:{webhook.port}/"\n'}
            for name, text in files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text)
            shutil.copy(shipped(f"{ARCH}/lastcall"), root)
            cloud.imds.spot()
            with subprocess.Popen([shutil.which("chroot"), root, "/lastcall", "run"], stderr=errors,
                                  env=cloud.instance.environment()) as process:
                try:
                    wait_for(lambda: until(webhook, log.read_text()) or process.poll() is not None)
                    assert process.poll() is None
                finally:
                    process.kill()
                    print(log.read_text())
            return webhook.posts()
    return report


@pytest.mark.parametrize("bundle", [AMAZON_LINUX, DEBIAN])
def test_dns_and_tls_work_in_an_empty_root(report_from_chroot, tmp_path, bundle):
    posts = report_from_chroot(bundle, *certificate(tmp_path, "server", NAME),
                               until=lambda webhook, _: webhook.posts())
    assert posts[0]["notice"] == "spot"


@pytest.mark.parametrize("name, trusted", [(NAME, False), ("other.lastcall.test", True)],
                         ids=["unknown-issuer", "other-name"])
def test_a_wrong_certificate_is_refused(report_from_chroot, tmp_path, name, trusted):
    served, context = certificate(tmp_path, "server", name)
    bundle = served if trusted else certificate(tmp_path, "stranger", NAME)[0]
    assert report_from_chroot(DEBIAN, bundle, context, until=lambda _, log: "certificate" in log) == []
