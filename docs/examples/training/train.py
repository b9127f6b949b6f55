#!/usr/bin/env python3
import signal
import time
from pathlib import Path

stop = {signal.SIGUSR1, signal.SIGTERM}  # With little time left, both come at once.
signal.pthread_sigmask(signal.SIG_BLOCK, stop)  # They are looked for between steps.
checkpoint = Path("checkpoint")
step = int(checkpoint.read_text()) if checkpoint.exists() else 0
while not stop & signal.sigpending():
    time.sleep(0.1)  # One step of training.
    step += 1
    print("step", step, flush=True)
checkpoint.write_text(str(step))
