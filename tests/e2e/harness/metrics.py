"""A client of the agent's metrics server."""
import http.client
import socket

from .ports import reserve_port
from .waiting import WAIT_TIMEOUT


class Metrics:
    """Turns metrics on for an agent that has not yet started."""

    def __init__(self, agent, host="127.0.0.1"):
        self.host, self.port = host, reserve_port(host)
        self.address = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        agent.configure({"metrics.listen": self.address})

    def connect(self):
        return socket.create_connection((self.host, self.port), WAIT_TIMEOUT)

    def request(self, path, method="GET"):
        """Returns the status and the body."""
        connection = http.client.HTTPConnection(self.host, self.port, WAIT_TIMEOUT)
        try:
            connection.request(method, path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def text(self):
        status, body = self.request("/metrics")
        assert status == 200
        return body

    def health(self):
        return self.request("/healthz")[0]

    def samples(self):
        """By name and labels, less the prefix: {'phase{phase="watching"}': 1.0}."""
        lines = (line.rsplit(" ", 1) for line in self.text().splitlines() if not line.startswith("#"))
        return {series.removeprefix("lastcall_"): float(value) for series, value in lines}

    def nonzero(self, family):
        """A family's values by their one label's, less those at 0."""
        return {series.split('"')[1]: value for series, value in self.samples().items()
                if value and series.startswith(family + "{")}
