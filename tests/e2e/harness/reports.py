"""Reports as an agent would send them, for tests and benchmarks of `lastcall report`."""
import json

from .imds import iso
from .tools import REPOSITORY

# A real agent's.
SAMPLE = json.loads((REPOSITORY / "docs/examples/reports/outcome.json").read_text())
NIGHT = 1_798_754_400  # 2026-12-31T22:00:00Z


def problem(name, cause="still running at its force time", effect="forced", **more):
    return {"name": name, "cause": cause, "effect": effect, **more}


def blocked(pod, budget):
    return problem(f"pod {pod}", f"The disruption budget {budget} needs 1 healthy pods and has 1 currently")


class Episode:
    """Each method adds a report, `after` so many seconds."""

    def __init__(self, number, at=NIGHT, pool=("m7g.large", "eu-west-1a"), group="web", id=None, **fields):
        instance = {**SAMPLE["instance"], "id": f"i-{number:017x}", "type": pool[0], "zone": pool[1],
                    "group": group}
        self._fields = {**SAMPLE, "episode": id or f"{at}-{number % 2**24:06x}", "began": iso(at),
                        "instance": instance, "notices": [], "problems": [], "outcome": None,
                        "drain_began": None, "drain_ended": None, **fields}
        self._now = at
        self.reports = []

    def _add(self, event, after, **fields):
        self._now += after
        self._fields = {**self._fields, **fields}
        self.reports.append({**self._fields, "event": event, "time": iso(self._now)})
        return self

    def notice(self, kind="spot", action="drain", after=0):
        now = iso(self._now + after)
        began = self._fields["drain_began"] or (now if action == "drain" else None)
        notice = {**SAMPLE["notices"][0], "kind": kind, "action": action, "seen": now}
        return self._add("notice", after, notice=kind, notices=[*self._fields["notices"], notice],
                         drain_began=began)

    def outcome(self, outcome="clean", *problems, after=30, **fields):
        return self._add("outcome", after, outcome=outcome, problems=problems,
                         drain_ended=iso(self._now + after), **fields)

    def resuming(self, after=30):
        return self._add("resuming", after, notices=[], drain_began=None, drain_ended=None)


def in_envelope(report):
    """As a rule's target gets it."""
    return {"version": "0", "id": "6a7e8feb-b491-4cf7-a9f1-bf3703467718",
            "detail-type": f"lastcall {report['event']}", "source": "lastcall", "account": "123456789012",
            "time": "2001-01-01T00:00:00Z", "region": "eu-west-1", "resources": [], "detail": report}


def lines(*episodes, wrap=lambda report: report):
    return [json.dumps(wrap(report), separators=(",", ":")) for each in episodes for report in each.reports]
