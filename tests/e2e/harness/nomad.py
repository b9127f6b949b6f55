"""A real Nomad server and client, as two services in a test's container."""
import json
import uuid

import pytest

from .container_host import work
from .engines import use_engines_image
from .ports import reserve_port
from .tools import require_tool
from .waiting import wait_for

pytest_plugins = "harness.engines"

POLICY = """agent { policy = "read" }
node { policy = "write" }
namespace "*" { capabilities = ["read-job"] }
"""
SECOND = 10**9

_UNIT = """[Service]
ExecStartPre=writable-cgroups
ExecStart=nomad agent -config=/etc/nomad/{role}.json
KillMode=process
KillSignal=SIGINT
Delegate=yes
[Install]
WantedBy=multi-user.target
"""


class Nomad:
    def __init__(self, host):
        use_engines_image(host.container)
        self.host, self.container = host, host.container
        prefix = require_tool("nomad")
        self.container.nspawn_options.append(f"--bind-ro={prefix}")
        self.container.write("/usr/local/bin/nomad", f'#!/bin/sh\nexec {prefix}/bin/nomad "$@"\n', 0o755)
        self.ports = {role: {name: reserve_port() for name in ("http", "rpc", "serf")}
                      for role in ("server", "client")}
        self.secure = False
        self.env = {}

    def address(self, role="client"):
        return f"{'https' if self.secure else 'http'}://127.0.0.1:{self.ports[role]['http']}"

    def _configuration(self, role):
        settings = {
            "name": role, "data_dir": f"/var/lib/nomad/{role}", "bind_addr": "127.0.0.1", "log_level": "WARN",
            "ports": self.ports[role], "advertise": {name: "127.0.0.1" for name in self.ports[role]},
            "disable_update_check": True, "acl": {"enabled": self.secure},
            "consul": {"auto_advertise": False, "server_auto_join": False, "client_auto_join": False}}
        if self.secure:
            name = f"/etc/nomad/global-{role}-nomad"
            settings["tls"] = {"http": True, "rpc": True, "verify_https_client": True,
                               "ca_file": "/etc/nomad/nomad-agent-ca.pem", "cert_file": f"{name}.pem",
                               "key_file": f"{name}-key.pem"}
        if role == "server":
            return {**settings, "server": {"enabled": True, "bootstrap_expect": 1, "heartbeat_grace": "2m"}}
        # Without the first four, the client would look for a cloud's metadata service.
        unwanted = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
        client = {"enabled": True, "servers": [f"127.0.0.1:{self.ports['server']['rpc']}"],
                  "network_interface": "lo", "cpu_total_compute": 4000,
                  "options": {"fingerprint.denylist": unwanted, "driver.allowlist": "raw_exec"}}
        return {**settings, "client": client, "plugin": {"raw_exec": {"config": {"enabled": True}}}}

    def boot(self, secure=False, enabled=True):
        """With `secure`, it has ACLs and mutual TLS, and the agent has a token with the manual's policy."""
        self.secure = secure
        for role, unit in (("server", "nomad-server.service"), ("client", "nomad.service")):
            self.container.write(f"/etc/nomad/{role}.json", json.dumps(self._configuration(role)))
            self.container.write(f"/etc/systemd/system/{unit}", _UNIT.format(role=role))
        settings = f'nomad.address = "{self.address()}"\n' + "nomad.enabled = true\n" * enabled
        self.host.configure(settings + 'nomad.token_file = "/etc/lastcall/nomad-token"\n' * secure)
        self.env = {"NOMAD_ADDR": self.address("server")}
        self.container.boot()
        if secure:
            self._make_certificates()
        self.host.systemctl("enable", "--now", "nomad-server.service")
        wait_for(lambda: self.try_api("/v1/status/leader"), "Nomad's leader")
        self.host.systemctl("enable", "--now", "nomad.service")
        if secure:
            self.env["NOMAD_TOKEN"] = json.loads(self("acl", "bootstrap", "-json"))["SecretID"]
            self.give_token(POLICY)
        self.node_id = wait_for(lambda: [node["ID"] for node in self.try_api("/v1/nodes") or []
                                         if node["Status"] == "ready"], "a ready node")[0]
        self.host.systemctl("enable", "--now", "lastcall.service")
        return self

    def _make_certificates(self):
        self.container.run("cd /etc/nomad; nomad tls ca create; "
                           "for role in server client cli; do nomad tls cert create -$role; done")
        tls = {"NOMAD_CACERT": "/etc/nomad/nomad-agent-ca.pem",
               "NOMAD_CLIENT_CERT": "/etc/nomad/global-cli-nomad.pem",
               "NOMAD_CLIENT_KEY": "/etc/nomad/global-cli-nomad-key.pem"}
        self.env.update(tls)
        self.container.run("cat >>/etc/lastcall/environment",
                           input="".join(f"{name}={value}\n" for name, value in tls.items()).encode())

    def give_token(self, policy):
        name = uuid.uuid4().hex  # A client caches a policy by its name.
        self("acl", "policy", "apply", name, "-", input=policy.encode())
        self.token = json.loads(self("acl", "token", "create", "-json", f"-policy={name}"))["SecretID"]
        self.container.write("/etc/lastcall/nomad-token", self.token + "\n", 0o600)

    def __call__(self, *words, **options):
        return self.container.output(["nomad", *words], env=self.env, **options)

    def api(self, path, body=None):
        """By curl, which starts far sooner than Nomad's own command."""
        options = {"NOMAD_CACERT": "--cacert", "NOMAD_CLIENT_CERT": "--cert", "NOMAD_CLIENT_KEY": "--key"}
        command = ["curl", "-sS", "--fail-with-body", self.address("server") + path,
                   "-H", "X-Nomad-Token: " + self.env.get("NOMAD_TOKEN", "")]
        for name in options.keys() & self.env.keys():
            command += [options[name], self.env[name]]
        if body:
            command += ["-d", json.dumps(body)]
        return json.loads(self.container.output(command) or "null")

    def try_api(self, path):
        try:
            return self.api(path)
        except AssertionError:
            return None

    def node(self):
        return self.api(f"/v1/node/{self.node_id}")

    def eligible(self):
        return self.node()["SchedulingEligibility"] == "eligible"

    def run(self, name, type="service", count=1, kill_timeout=5, namespace="default", **behaviour):
        """With a count of 2, a drain moves one. The other waits for a replacement that has no room."""
        task = {"Name": "main", "Driver": "raw_exec", "KillTimeout": kill_timeout * SECOND,
                "KillSignal": "SIGTERM", "Resources": {"CPU": 20, "MemoryMB": 32},
                "LogConfig": {"Disabled": True},
                "Config": {"command": "/bin/sh", "args": ["-c", work(name, **behaviour)]}}
        self.api("/v1/jobs", {"Job": {"ID": name, "Type": type, "Namespace": namespace,
                                      "TaskGroups": [{"Name": "main", "Count": count, "Tasks": [task]}]}})
        self.host.wait_event(name, "up", count)
        wait_for(lambda: all(each["ClientStatus"] == "running"
                             for each in self.api(f"/v1/job/{name}/allocations?namespace={namespace}")))


@pytest.fixture
def nomad(host):
    """A Nomad, switched off."""
    return Nomad(host)
