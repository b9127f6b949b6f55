#include "lastcall/aws/pace.hpp"

#include "lastcall/io/clock.hpp"

namespace lastcall::aws {
namespace {

/// With no throttling, a burst and then a steady rate. The burst is all that is wasted before throttling is noticed.
constexpr Duration usual_gap = 50ms;
constexpr int usual_burst = 8;

/// Throttling doubles the gap, within these. Each success takes a tenth off.
constexpr Duration shortest_throttled_gap = 100ms;
constexpr Duration longest_throttled_gap = 2s;

/// Throttling that is this old says nothing about the quota now.
constexpr Duration throttling_memory = 1min;

/// A lost reply costs the first. Once a call has run into that, the service is known to be slow, and gets the second.
constexpr Duration shortest_api_timeout = 15s;
constexpr Duration longest_api_timeout = 45s;

}  // namespace

Task<> Pace::wait_for_turn(Priority priority) {
  if (priority == Priority::timed) co_return;
  const auto pass = co_await queue_.enter(priority == Priority::write);
  if (io::now().mono > slowed_ + throttling_memory) throttled_gap_ = {};
  while (io::now().mono < next_) co_await io::sleep(next_ - io::now().mono);  // throttling can move it meanwhile
  const Instant now = io::now().mono;
  next_ = throttled_gap_ > Duration{} ? now + throttled_gap_
                                      : std::max(next_, now - (usual_burst - 1) * usual_gap) + usual_gap;
}

Duration Pace::timeout() const { return latency_.timeout(shortest_api_timeout, longest_api_timeout); }

void Pace::record(Instant began, bool throttled) {
  const Instant now = io::now().mono;
  latency_.add(now - began);
  if (!throttled) {
    throttled_gap_ = throttled_gap_ * 9 / 10;
    if (throttled_gap_ < usual_gap) throttled_gap_ = {};
  } else if (began >= slowed_) {  // calls that were already in flight count as one
    throttled_gap_ = std::clamp(2 * throttled_gap_, shortest_throttled_gap, longest_throttled_gap);
    slowed_ = now;
    next_ = std::max(next_, now + throttled_gap_);
  }
}

}  // namespace lastcall::aws
