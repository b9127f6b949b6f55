import fcntl
import json
from collections.abc import Callable


def run_held(job: Callable[[], object], run_dir: str = "/run/lastcall") -> bool:
    with open(f"{run_dir}/hold") as hold:
        fcntl.flock(hold, fcntl.LOCK_SH)  # First the lock, and then the status.
        with open(f"{run_dir}/status.json") as status:
            if not json.load(status)["accepting_work"]:
                return False
        job()
        return True
