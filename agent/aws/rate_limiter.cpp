#include "lastcall/aws/rate_limiter.hpp"

#include "lastcall/io/clock.hpp"

namespace lastcall::aws {
namespace {

/// Without throttling: a burst, then a steady rate. At most one burst is wasted before throttling is noticed.
constexpr Duration usual_gap = 50ms;
constexpr int usual_burst = 8;

/// Throttling doubles the gap between calls, within these limits. Each success shortens it by a tenth.
constexpr Duration min_throttled_gap = 100ms;
constexpr Duration max_throttled_gap = 2s;

/// Throttling that is older than this is forgotten.
constexpr Duration throttling_memory = 1min;

/// The timeout starts at the minimum, so that a lost reply costs little. It grows once a call has timed out.
constexpr Duration min_api_timeout = 15s;
constexpr Duration max_api_timeout = 45s;

}  // namespace

Task<> RateLimiter::acquire(Priority priority) {
  if (priority == Priority::timed) co_return;
  const auto permit = co_await queue_.acquire(priority == Priority::write);
  if (io::now().mono > slowed_ + throttling_memory) throttled_gap_ = {};
  while (io::now().mono < next_) co_await io::sleep(next_ - io::now().mono);  // throttling can move it meanwhile
  const Instant now = io::now().mono;
  next_ = throttled_gap_ > Duration{} ? now + throttled_gap_
                                      : std::max(next_, now - (usual_burst - 1) * usual_gap) + usual_gap;
}

Duration RateLimiter::timeout() const { return latency_.timeout(min_api_timeout, max_api_timeout); }

void RateLimiter::record(Instant began, bool throttled) {
  const Instant now = io::now().mono;
  latency_.add(now - began);
  if (!throttled) {
    throttled_gap_ = throttled_gap_ * 9 / 10;
    if (throttled_gap_ < usual_gap) throttled_gap_ = {};
  } else if (began >= slowed_) {  // calls that were already in flight count as one
    throttled_gap_ = std::clamp(2 * throttled_gap_, min_throttled_gap, max_throttled_gap);
    slowed_ = now;
    next_ = std::max(next_, now + throttled_gap_);
  }
}

}  // namespace lastcall::aws
