"""Real OpenTofu with the real AWS provider."""
import json
import shutil
import subprocess

from .moto import CLOSED, KEYS, REGION
from .tools import REPOSITORY, require_tool


class Tofu:
    """Works on a copy of packaging/, in which `root` is the root module. Providers come only from disk."""

    def __init__(self, folder, root, endpoint=CLOSED):
        self._program = require_tool("opentofu", "bin/tofu")
        self._providers = folder / "providers"
        self.root = folder / "packaging/terraform" / root
        shutil.copytree(REPOSITORY / "packaging", folder / "packaging",
                        ignore=shutil.ignore_patterns(".terraform*", "*.tfstate*"))
        self.root.mkdir(exist_ok=True)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "AWS_REGION": REGION, **KEYS,
                    "AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_SERVICE_ENDPOINT": CLOSED,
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
