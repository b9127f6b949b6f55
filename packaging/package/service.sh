# shellcheck shell=sh
# What the scripts of the .deb and the .rpm share; pack puts it at the head of each.

systemd_runs() { [ -d /run/systemd/system ]; }

is_running() { [ "$(systemctl show -p MainPID lastcall.service)" != MainPID=0 ]; }

may_start() {
  systemd_runs && [ -z "${LASTCALL_NO_START:-}" ] || return 1
  [ ! -x /usr/sbin/policy-rc.d ] || /usr/sbin/policy-rc.d lastcall start || [ $? -ne 101 ]
}

reload() {
  if systemd_runs; then systemctl daemon-reload || true; fi
}

# Nothing here waits for a start: user data installs the package while the system is still booting.
after_install() {
  if command -v systemctl >/dev/null; then systemctl --quiet --no-reload enable lastcall.service; fi
  reload
  if may_start; then systemctl --no-block start lastcall.service || true; fi
}

# A disabled or stopped agent stays so. A running one is restarted once its hooks have ended, and goes on with its drain.
after_upgrade() {
  reload
  if may_start && is_running; then systemctl --no-block start lastcall-restart.service || true; fi
}

before_removal() {
  if systemd_runs; then systemctl stop lastcall-restart.service lastcall-shutdown.service lastcall.service || true; fi
  if command -v systemctl >/dev/null; then systemctl --quiet --no-reload disable lastcall.service || true; fi
}
