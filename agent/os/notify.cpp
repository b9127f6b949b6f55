#include <systemd/sd-daemon.h>

#include "lastcall/io/systemd.hpp"

namespace lastcall::io::systemd {

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

std::optional<Duration> watchdog_timeout() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return Duration{microseconds / 1000};
}

}  // namespace lastcall::io::systemd
