"""Name servers on loopback. They need root, for port 53, and a network namespace of our own."""
import contextlib
import os
import socket
import socketserver
import struct
import threading

from .container import require_containers


class _Resolver(socketserver.BaseRequestHandler):
    """Says that every name is 127.0.0.1."""

    def handle(self):
        query, channel = self.request
        question = query[12:query.index(b"\0", 12) + 5]
        found = question[-4:-2] == b"\0\1"
        answer = b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 60, 4) + socket.inet_aton("127.0.0.1")
        header = query[:2] + struct.pack("!5H", 0x8180, 1, found, 0, 0)
        channel.sendto(header + question + answer * found, self.client_address)


@contextlib.contextmanager
def name_server(silent=False):
    """Gives its address, which is this process's own. A silent one takes queries and never answers."""
    require_containers()
    address = socket.inet_ntoa(struct.pack("!I", 127 << 24 | 1 << 23 | silent << 22 | os.getpid()))
    handler = socketserver.BaseRequestHandler if silent else _Resolver
    with socketserver.UDPServer((address, 53), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()
