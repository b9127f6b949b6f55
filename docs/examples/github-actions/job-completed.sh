#!/bin/sh
if [ -e "$RUNNER_TEMP/lastcall-hold.pid" ]; then kill "$(cat "$RUNNER_TEMP/lastcall-hold.pid")" || true; fi
