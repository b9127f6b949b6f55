#pragma once

#include <optional>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// Corrects the host's wall clock from the Date header of AWS's replies. It takes several replies that agree.
class ClockCorrection {
 public:
  void add_reading(WallTime date, Instant received, Duration round_trip);

  /// The host's own time, unless AWS's differs from it by more than `clock_tolerance`.
  [[nodiscard]] Timestamp apply(Timestamp host) const;

  /// Whether several replies have agreed on the time.
  [[nodiscard]] bool confirmed() const { return offset_.has_value(); }

 private:
  // The offset is from the monotonic clock, so a jump in the host's wall clock does not affect it.
  std::optional<Duration> offset_;
  Duration candidate_{};
  int agreeing_ = 0;
};

}  // namespace lastcall
