"""A loopback HTTP server that takes one request a connection, and can misbehave on demand."""
import email.utils
import http.server
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes
    time: float = field(default_factory=time.time)
    status: int = None  # Of the reply; None until there is one.
    replied: float = None  # When the reply was about to be sent.


@dataclass
class Reply:
    status: int = 200
    body: object = b""  # str or bytes
    headers: dict = field(default_factory=dict)
    delivery: str = "whole"  # or slow, drip, huge, reset, truncated


# Each stands in for the reply that was due. "slow" sends nothing until the fault is healed, "drip" a byte at
# a time, and "huge" a body with no end.
FAULTS = {
    "malformed": Reply(body=b'<\xff\x00{"action": "termi'),
    "empty": Reply(),
    "nested": Reply(body="[" * 30000),
    **{name: Reply(delivery=name) for name in ("huge", "slow", "drip", "reset", "truncated")},
}


class Faults:
    """Faults by key: a path, an IAM action, or "*" for all."""

    def __init__(self):
        self._lock = threading.Lock()
        self._rules = {}

    def set(self, key, fault, times=None, every=1):
        """`fault` is a name in FAULTS, an HTTP status or a Reply. It hits the next request and each `every`th
        after it, `times` in all."""
        if isinstance(fault, int):
            fault = Reply(fault, f"fault {fault}")
        reply = FAULTS[fault] if isinstance(fault, str) else fault
        with self._lock:
            self._rules[key] = {"reply": reply, "left": times, "every": every, "seen": 0}

    def heal(self, key=None):
        with self._lock:
            self._rules = {k: rule for k, rule in self._rules.items() if key not in (None, k)}

    def take(self, key):
        with self._lock:
            rule = self._rules.get(key) or self._rules.get("*")
            if not rule or rule["left"] == 0:
                return None
            rule["seen"] += 1
            if (rule["seen"] - 1) % rule["every"]:
                return None
            if rule["left"]:
                rule["left"] -= 1
            return rule["reply"]

    def is_active(self, reply):
        return any(rule["reply"] is reply for rule in list(self._rules.values()))


class _Handler(http.server.BaseHTTPRequestHandler):
    timeout = 60

    def log_message(self, *_):
        pass

    def serve(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        owner.requests.append(request)
        time.sleep(owner.latency)
        reply = owner.respond(request)
        getattr(self, "send_" + reply.delivery)(owner, request, reply)

    do_GET = do_PUT = do_POST = do_DELETE = do_PATCH = do_CONNECT = serve

    def head(self, owner, reply, length=None):
        headers = {"Date": email.utils.formatdate(owner.clock(), usegmt=True), "Connection": "close",
                   "Content-Type": "text/plain", **reply.headers}
        if length is not None:
            headers["Content-Length"] = length
        lines = [f"HTTP/1.0 {reply.status} {self.responses.get(reply.status, ['Other'])[0]}"]
        return "\r\n".join(lines + [f"{k}: {v}" for k, v in headers.items()] + ["", ""]).encode()

    def send_whole(self, owner, request, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        data = self.head(owner, reply, len(body)) + body
        request.replied, request.status = time.time(), reply.status
        self.wfile.write(data)

    def send_slow(self, owner, _, reply):
        while owner.faults.is_active(reply):
            time.sleep(0.05)

    def send_drip(self, owner, _, reply):
        self.wfile.write(self.head(owner, reply))
        while owner.faults.is_active(reply):
            self.wfile.write(b" ")
            time.sleep(0.2)

    def send_huge(self, owner, _, reply):
        self.wfile.write(self.head(owner, reply))
        while owner.faults.is_active(reply):
            self.wfile.write(b" " * 65536)

    def send_truncated(self, owner, _, reply):
        self.wfile.write(self.head(owner, reply, 100) + b"[]")

    def send_reset(self, *_):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024

    def __init__(self, owner):
        self.owner = owner
        if owner.host.startswith("/"):
            self.address_family, address = socket.AF_UNIX, owner.host
            Path(address).unlink(missing_ok=True)
        else:
            self.address_family = socket.AF_INET6 if ":" in owner.host else socket.AF_INET
            address = (owner.host, owner.port)
        super().__init__(address, _Handler)

    def finish_request(self, connection, address):
        try:
            if self.owner.tls:
                with self.owner.tls.wrap_socket(connection, server_side=True) as secured:
                    super().finish_request(secured, address)
            else:
                super().finish_request(connection, address)
        except OSError:
            pass  # The client gave up, as it should on several faults.


class Server:
    """Subclasses define respond(request) -> Reply. `requests` holds all that came. A `host` that is a
    path makes it a Unix socket."""

    def __init__(self, host="127.0.0.1", clock=time.time, tls=None):
        self.host, self.port, self.clock, self.tls = host, 0, clock, tls
        self.requests = []
        self.faults = Faults()
        self.latency = 0  # Seconds before each request is dealt with.
        self._listener = None
        self._refusing = False
        self.listen()

    @property
    def url(self):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}"

    def listen(self):
        if self._listener:
            self._listener.server_close()
        self._listener, self._refusing = _Listener(self), False
        self.port = self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()

    def refuse(self):
        """Refuses connections until listen(). The port stays bound, so that no other test is given it."""
        self.close()
        self._listener.socket = socket.socket(self._listener.address_family)
        self._listener.server_bind()
        self._refusing = True

    def close(self):
        self.faults.heal()
        if not self._refusing:
            self._listener.shutdown()
        self._listener.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def self_signed(folder, name="server"):
    """Returns a server's TLS context for 127.0.0.1, and the certificate that a client must trust."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                    "-nodes", "-days", "2", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate
