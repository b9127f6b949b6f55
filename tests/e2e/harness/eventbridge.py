"""EventBridge's PutEvents, which answers 200 also for an entry that fails or a bus that does not exist."""
import json
import uuid

from .api import required
from .signing import ApiError

MAX_ENTRY = 256_000


class EventBridge:
    def __init__(self, cloud):
        self.buses = {"default"}
        self.entries = []
        self.entry_errors = []  # The ErrorCode for each of the next entries.
        cloud.api.handlers.update({"events:PutEvents": self._put, "events:DescribeEventBus": self._describe})

    def reports(self, event=None):
        details = [json.loads(entry["Detail"]) for entry in list(self.entries)]
        return [detail for detail in details if event in (None, detail["event"])]

    def _put(self, params):
        [entry] = required(params, "Entries")
        if sum(len(required(entry, key).encode()) for key in ("Source", "DetailType", "Detail")) > MAX_ENTRY:
            raise ApiError("ValidationException", "Total size of the entries is over the limit",
                           violation=True)
        error = self.entry_errors.pop(0) if self.entry_errors else None
        try:
            json.loads(entry["Detail"])
        except ValueError:
            error = error or "MalformedDetail"
        if error:
            return {"FailedEntryCount": 1, "Entries": [{"ErrorCode": error, "ErrorMessage": "It failed."}]}
        if entry.get("EventBusName", "default").split("/")[-1] in self.buses:
            self.entries.append(entry)
        return {"FailedEntryCount": 0, "Entries": [{"EventId": str(uuid.uuid4())}]}

    def _describe(self, params):
        name = params.get("Name", "default").split("/")[-1]
        if name not in self.buses:
            raise ApiError("ResourceNotFoundException", f"Event bus {name} does not exist.")
        return {"Name": name}
