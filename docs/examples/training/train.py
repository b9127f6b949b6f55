#!/usr/bin/env python3
import signal
import time
from pathlib import Path

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])  # It is looked for between steps.
checkpoint = Path("checkpoint")
step = int(checkpoint.read_text()) if checkpoint.exists() else 0
while signal.SIGUSR1 not in signal.sigpending():
    time.sleep(0.1)  # One step of training.
    step += 1
    print("step", step, flush=True)
checkpoint.write_text(str(step))
