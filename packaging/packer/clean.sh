#!/bin/sh
# Removes what belongs to the instance on which an image is built. The last step before the snapshot.
set -eu

# The source image may have run an earlier lastcall. Stopped, it also takes no note of the builder's shutdown.
systemctl stop lastcall-shutdown.service lastcall.service
rm -rf /var/lib/lastcall /run/lastcall

# An ECS agent that finds these believes that it is still the builder.
if systemctl --quiet is-active ecs.service; then systemctl stop ecs.service; fi
rm -rf /var/lib/ecs/data/*

if command -v cloud-init >/dev/null; then
  cloud-init status --wait >/dev/null || true
  cloud-init clean --logs
fi
rm -f /etc/ssh/ssh_host_*
: >/etc/machine-id
