#!/bin/sh
# Takes a hold for the job. A job that arrives during a drain fails here, before it has done anything.
[ -e /run/lastcall/hold ] || exit 0
exec 9</run/lastcall/hold
flock --shared --timeout 1 9 || true
if lastcall wait --timeout 0s 2>/dev/null; then exit 1; fi
sleep infinity >/dev/null 2>&1 &
echo $! >"$RUNNER_TEMP/lastcall-hold.pid"
