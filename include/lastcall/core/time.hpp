#pragma once

#include <chrono>
#include <string>

namespace lastcall {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;

/// Time since boot, sleep included. It has no now(): the core is told the time.
struct Uptime {};
using Instant = std::chrono::time_point<Uptime, Duration>;

/// One point on both clocks. Decisions use `mono`; people are told `wall`, which also outlives a reboot.
struct Moment {
  Instant mono;
  WallTime wall;

  /// The point at which the wall clock, if it keeps step from here, reads `time`.
  [[nodiscard]] Moment at(WallTime time) const { return *this + (time - wall); }

  friend Moment operator+(Moment moment, Duration by) { return {moment.mono + by, moment.wall + by}; }
  bool operator==(const Moment&) const = default;
};

/// Two clocks that differ by more than this are not both right.
inline constexpr Duration clock_tolerance = 5s;

/// "2027-01-05T18:02:00Z"
std::string to_text(WallTime time);

/// "500ms", "1m30s": exact, as the configuration reads it.
std::string to_text(Duration duration);

/// To the nearest second, and never negative.
std::string roughly(Duration duration);

}  // namespace lastcall
