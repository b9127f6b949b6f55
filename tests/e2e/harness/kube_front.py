"""A TLS server in front of the real API server, for what that cannot be made to do on demand.

It takes bearer tokens that a test can revoke, gives faults, and breaks watches. What it lets through reaches
the API server under the node's certificate.
"""

import contextlib
import http.client
import http.server
import json
import socket
import ssl
import threading
import time

from .kube_api import Api
from .server import Request

_FORWARDED = ("Accept", "Accept-Encoding", "Content-Type")
_RETURNED = ("Content-Type", "Content-Encoding", "Retry-After")


def status(code, message, reason="", retry_after=None):
    return {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": code,
            "reason": reason, "message": message, "details": {"retryAfterSeconds": retry_after}}


def token_of(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _pick(headers, names):
    return {name: headers[name] for name in names if name in headers}


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve(self):
        front = self.server.front
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        front.requests.append(request)
        time.sleep(front.latency)
        known = front.accepts(token_of(request))
        refusal = front.intercept(request) if known else status(401, "Unauthorized")
        if refusal:
            wait = refusal.get("details", {}).get("retryAfterSeconds")
            headers = {"Content-Type": "application/json", **({"Retry-After": wait} if wait else {})}
            return self.reply(request, refusal.get("code", 200), headers, json.dumps(refusal).encode())
        with contextlib.closing(front.upstream.connect(timeout=None)) as upstream:
            upstream.request(self.command, self.path, body, _pick(self.headers, _FORWARDED))
            answer = upstream.getresponse()
            headers = _pick(answer.headers, _RETURNED)
            if "watch=" in self.path and answer.status == 200:
                self.stream(request, upstream, answer, headers)
            else:
                self.reply(request, answer.status, headers, answer.read())

    do_GET = do_PUT = do_POST = do_DELETE = do_PATCH = serve

    def reply(self, request, code, headers, body=None):
        request.status = code
        self.send_response(code)
        framing = {"Transfer-Encoding": "chunked"} if body is None else {"Content-Length": len(body)}
        for name, value in {**headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body or b"")

    def stream(self, request, upstream, events, headers):
        front = self.server.front
        self.reply(request, 200, headers)
        front.watches.append(upstream.sock)
        try:
            with contextlib.suppress(http.client.IncompleteRead, OSError):
                for line in events:
                    if upstream.sock not in front.muted:
                        self.chunk(line)
        finally:
            front.watches.remove(upstream.sock)
        self.close_connection = True
        if front.ending is not None:
            self.chunk(front.ending)
            self.wfile.write(b"0\r\n\r\n")

    def chunk(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


class _Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def finish_request(self, connection, address):
        self.front.connections += 1
        with contextlib.suppress(OSError), self.front.tls.wrap_socket(connection, server_side=True) as tls:
            super().finish_request(tls, address)


class Front:
    def __init__(self, node):
        authority = node.plane.authority
        self.upstream = Api(node.plane.server.port, authority.client_context(node.identity))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(*authority.server)
        self.accepts = lambda token: True
        self.intercept = lambda request: None  # May return a status(), or another object, to answer with.
        self.latency = 0  # Seconds before each request is passed on.
        self.requests, self.watches, self.connections = [], [], 0
        self.muted = []
        self.ending = b""
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.front = self
        self.url = f"https://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()

    def mute_watches(self):
        """The watches that are open now lose all further events."""
        self.muted = list(self.watches)

    def end_watches(self, ending=b""):
        """Ends each open watch after these last bytes; with None, by dropping its connection."""
        self.ending = ending
        for upstream in list(self.watches):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(upstream, socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end_watches()
        self._listener.shutdown()
        self._listener.server_close()
