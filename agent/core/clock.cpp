#include "lastcall/core/clock.hpp"

namespace lastcall {
namespace {

/// With a slower reply, it is too uncertain when its Date was written.
constexpr Duration max_round_trip = 2s;

/// A Date is in whole seconds, and the round trip adds its own error.
constexpr Duration reading_tolerance = 3s;

constexpr int readings_needed = 3;

}  // namespace

void ClockCorrection::add_reading(WallTime date, Instant received, Duration round_trip) {
  if (round_trip > max_round_trip) return;
  const Duration offset = (date + 500ms).time_since_epoch() - received.time_since_epoch();  // the middle of its second
  if (agreeing_ == 0 || std::chrono::abs(offset - candidate_) > reading_tolerance) {
    candidate_ = offset;
    agreeing_ = 0;
  }
  if (agreeing_ == readings_needed) return;
  if (++agreeing_ == readings_needed) offset_ = candidate_;
}

Timestamp ClockCorrection::apply(Timestamp host) const {
  if (!offset_) return host;
  const WallTime agreed{host.mono.time_since_epoch() + *offset_};
  return std::chrono::abs(agreed - host.wall) > clock_tolerance ? Timestamp{host.mono, agreed} : host;
}

}  // namespace lastcall
