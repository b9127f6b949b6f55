"""Ports for servers that cannot choose their own."""
import socket


def reserve_port(host="127.0.0.1"):
    """A free port. It is left in TIME_WAIT, so that for a minute only a server that names it can have it."""
    with socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as server:
        with socket.create_connection(server.getsockname()[:2]):
            server.accept()[0].close()
        return server.getsockname()[1]
