"""A receiver of webhooks."""
import json

from .server import Reply, Server


class Webhook(Server):
    def respond(self, request):
        return self.faults.take(request.path) or Reply(body="ok")

    def posts(self, event=None):
        bodies = [json.loads(request.body) for request in list(self.requests)]
        return [body for body in bodies if event in (None, body.get("event"))]
