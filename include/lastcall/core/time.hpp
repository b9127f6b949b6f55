#pragma once

#include <chrono>
#include <string>

namespace lastcall {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;

/// Time since boot, including hibernation. It has no now(), because the core is always passed the time.
struct Uptime {};
using Instant = std::chrono::time_point<Uptime, Duration>;

/// One point in time, on both clocks. Decisions use `mono`. `wall` is for people, and is still valid after a reboot.
struct Timestamp {
  Instant mono;
  WallTime wall;

  /// The point at which the wall clock will read `time`, if it does not jump.
  [[nodiscard]] Timestamp at(WallTime time) const { return *this + (time - wall); }

  friend Timestamp operator+(Timestamp moment, Duration by) { return {moment.mono + by, moment.wall + by}; }
  bool operator==(const Timestamp&) const = default;
};

/// If two clocks differ by more than this, one of them is wrong.
inline constexpr Duration clock_tolerance = 5s;

/// "2027-01-05T18:02:00Z"
std::string to_text(WallTime time);

/// "500ms", "1m30s": exact, as the configuration reads it.
std::string to_text(Duration duration);

/// To the nearest second, and never negative.
std::string roughly(Duration duration);

}  // namespace lastcall
