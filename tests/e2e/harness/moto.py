"""moto, as a second opinion on the wire formats and signatures that the stand-in accepts."""
import contextlib
import json
import re
import subprocess
import time
import urllib.request
from pathlib import Path

import botocore.session
import pytest

from .signing import Key
from .tools import require_tool
from .waiting import wait_for

REGION = "eu-west-1"
KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}
CLOSED = "http://127.0.0.1:9"


class Moto:
    def __init__(self, url):
        self.url = url
        self.region, self.key = REGION, Key("testing", "testing", None, 0)
        self._session = botocore.session.get_session()

    def _control(self, path, data):
        request = urllib.request.Request(f"{self.url}/moto-api/{path}", data, {"Content-Type": "text/plain"})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def reset(self, region):
        """Empties moto, and makes a role that may do anything. Its key is `key`."""
        self._control("reset-auth", b"inf")
        self._control("reset", b"")
        self.region, self.key = region, Key("setup", "setup", None, 0)
        iam = self.client("iam")
        role = iam.create_role(RoleName="node-role", AssumeRolePolicyDocument="{}")["Role"]
        iam.put_role_policy(RoleName="node-role", PolicyName="all", PolicyDocument=json.dumps({
            "Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}))
        key = self.client("sts").assume_role(RoleArn=role["Arn"], RoleSessionName="test")["Credentials"]
        self.key = Key(key["AccessKeyId"], key["SecretAccessKey"], key["SessionToken"], time.time() + 3600)

    def check_signatures(self):
        self._control("reset-auth", b"0")

    def client(self, service):
        return self._session.create_client(
            service, self.region, endpoint_url=self.url, aws_access_key_id=self.key.id,
            aws_secret_access_key=self.key.secret, aws_session_token=self.key.token)


@contextlib.contextmanager
def corrected_moto(folder):
    command = [require_tool("moto", "bin/python"), "-P", Path(__file__).with_name("corrected_moto.py")]
    env = {"HOME": str(folder), "MOTO_IAM_LOAD_MANAGED_POLICIES": "true", **KEYS,
           "AWS_ENDPOINT_URL": CLOSED, "AWS_EC2_METADATA_SERVICE_ENDPOINT": CLOSED}
    with open(folder / "moto.log", "w") as log, \
            subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log) as process:
        try:
            yield Moto(f"http://127.0.0.1:{int(process.stdout.readline())}")
        finally:
            process.kill()


@pytest.fixture(scope="module")
def moto_server(tmp_path_factory):
    log = tmp_path_factory.mktemp("moto") / "log"
    command = [require_tool("moto", "bin/moto_server"), "-H", "127.0.0.1", "-p", "0"]
    # moto calls no AWS service here; were it to try, it would reach nothing.
    env = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_EC2_METADATA_SERVICE_ENDPOINT": CLOSED,
           "AWS_ENDPOINT_URL": CLOSED, "MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as server:
        try:
            url = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), timeout=90)[0]
            yield Moto(url)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def corrected_moto_server(tmp_path_factory):
    """One that keeps what an update sends it."""
    with corrected_moto(tmp_path_factory.mktemp("moto")) as server:
        yield server
