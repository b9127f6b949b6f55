"""Real OpenTofu with the real AWS provider, and a moto server for it to talk to."""
import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import botocore.session

from .tools import REPOSITORY, require_tool

REGION = "eu-west-1"
KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}
_CLOSED = "http://127.0.0.1:9"


class Tofu:
    """Works on a copy of packaging/, in which `root` is the root module. Providers come only from disk."""

    def __init__(self, folder, root, endpoint=_CLOSED):
        self._program = require_tool("opentofu", "bin/tofu")
        self._providers = folder / "providers"
        self.root = folder / "packaging/terraform" / root
        shutil.copytree(REPOSITORY / "packaging", folder / "packaging",
                        ignore=shutil.ignore_patterns(".terraform*", "*.tfstate*"))
        self.root.mkdir(exist_ok=True)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "AWS_REGION": REGION, **KEYS,
                    "AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_SERVICE_ENDPOINT": _CLOSED,
                    "AWS_EC2_METADATA_DISABLED": "true", "TF_INPUT": "0", "TF_CLI_ARGS": "-no-color"}

    def init(self):
        # conda-forge files the provider under Terraform's name, and OpenTofu looks under its own.
        for build in require_tool("opentofu", "plugins").glob("*/hashicorp/aws/*/*"):
            link = self._providers / "registry.opentofu.org/hashicorp/aws" / build.parent.name / build.name
            link.parent.mkdir(parents=True)
            link.symlink_to(build)
        self.run("init", f"-plugin-dir={self._providers}")
        return self

    def set(self, **variables):
        (self.root / "terraform.tfvars.json").write_text(json.dumps(variables))

    def run(self, *words, expect=0):
        __tracebackhide__ = True
        done = subprocess.run([self._program, *words], cwd=self.root, env=self.env, capture_output=True,
                              text=True, timeout=900)
        assert done.returncode == expect, f"tofu {words}: {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def apply(self):
        return self.run("apply", "-auto-approve").stdout

    def assert_no_drift(self):
        self.run("plan", "-concise", "-detailed-exitcode")


class Moto:
    def __init__(self, url):
        self.url = url

    def client(self, service):
        return botocore.session.Session().create_client(
            service, REGION, endpoint_url=self.url, **{name.lower(): value for name, value in KEYS.items()})


@contextlib.contextmanager
def corrected_moto(folder):
    command = [require_tool("moto", "bin/python"), "-P", Path(__file__).with_name("corrected_moto.py")]
    env = {"HOME": str(folder), "MOTO_IAM_LOAD_MANAGED_POLICIES": "true", **KEYS,
           "AWS_ENDPOINT_URL": _CLOSED, "AWS_EC2_METADATA_SERVICE_ENDPOINT": _CLOSED}
    with open(folder / "moto.log", "w") as log, \
            subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log) as process:
        try:
            yield Moto(f"http://127.0.0.1:{int(process.stdout.readline())}")
        finally:
            process.kill()
