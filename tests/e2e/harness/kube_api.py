"""Just enough of a Kubernetes client to arrange a test and look at the result."""

import http.client
import json
import ssl
import threading


class ApiError(Exception):
    def __init__(self, code, text):
        super().__init__(f"{code}: {text}")
        self.code = code


class Api:
    """Safe to share between threads: each keeps its own connection."""

    def __init__(self, port, context, token=None):
        self._port, self._context = port, context
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._local = threading.local()

    def connect(self, timeout=60):
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._context, timeout=timeout)

    def call(self, method, path, body=None, content_type="application/json"):
        connection = vars(self._local).pop("connection", None) or self.connect()
        payload = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": content_type, **self._headers}
        try:
            connection.request(method, path, payload, headers)
            reply = connection.getresponse()
        except (ConnectionError, ssl.SSLEOFError):  # The server closes idle connections.
            connection.close()
            connection.request(method, path, payload, headers)
            reply = connection.getresponse()
        text = reply.read().decode()
        self._local.connection = connection
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if text.startswith("{") else text

    def get(self, path):
        """The object, or None where there is none."""
        return self._unless_gone("GET", path)

    def create(self, path, body):
        return self.call("POST", path, body)

    def patch(self, path, body):
        return self.call("PATCH", path, body, "application/strategic-merge-patch+json")

    def delete(self, path, **options):
        return self._unless_gone("DELETE", path, options)

    def _unless_gone(self, *request):
        try:
            return self.call(*request)
        except ApiError as error:
            if error.code not in (404, 409):  # 409: the name now has another UID.
                raise
            return None
