#pragma once

#include <optional>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// Corrects the host's wall clock by the Date of AWS's replies. One reading never moves it.
class ClockCorrection {
 public:
  void add_reading(WallTime date, Instant received, Duration round_trip);

  /// The host's own time, unless AWS's differs from it by more than `clock_tolerance`.
  [[nodiscard]] Moment apply(Moment host) const;

  /// Whether several replies have agreed on the time.
  [[nodiscard]] bool confirmed() const { return offset_.has_value(); }

 private:
  // Offsets are from the monotonic clock, so a step of the host's wall clock changes nothing.
  std::optional<Duration> offset_;
  Duration candidate_{};
  int agreeing_ = 0;
};

}  // namespace lastcall
