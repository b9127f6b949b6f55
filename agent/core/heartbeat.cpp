#include "lastcall/core/heartbeat.hpp"

namespace lastcall::core {
namespace {

/// Two heartbeats in a row can be lost before the hook times out.
constexpr int heartbeats_per_timeout = 3;
/// Each interval is shortened by up to this share, so that a fleet's heartbeats spread out.
constexpr double heartbeat_jitter = 0.2;

/// Half of the shortest timeout that a hook can have.
constexpr Duration max_retry_delay = 15s;
constexpr Duration first_retry_delay = 1s;
/// An ordinary slow call must not be sent twice.
constexpr Duration min_resend_delay = 5s;

/// Once throttled, a host sends its heartbeat between these shares of the timeout, to use as little quota as it can.
constexpr double throttled_earliest = 0.85;
constexpr double throttled_latest = 0.9;
/// A shorter timeout leaves no room for retries after so late a heartbeat.
constexpr Duration min_timeout_to_slow_down = 2min;

/// In this last share of the timeout, retries get faster, down to `min_retry_delay`.
constexpr double urgent_share = 0.2;
constexpr Duration min_retry_delay = 100ms;

/// The longest that a throttled completion is put off.
constexpr Duration max_completion_delay = 5min;

Duration scale(Duration duration, double factor) { return std::chrono::round<Duration>(duration * factor); }

/// The quota goes to whoever asks most often. So the closer a hook is to its timeout, the faster its host retries,
/// which serves a fleet roughly in order of deadline with no coordination.
Backoff retry_backoff(const HeldHook& held, Duration timeout, const Answer& answer, Instant now) {
  Duration max_delay = std::min(max_retry_delay, heartbeat_interval(timeout));
  // From 1 at the start of the urgent share to 0 at the timeout. Squaring it favours the most urgent hosts more.
  const double time_left =
      std::chrono::duration<double>{held.last_heartbeat + timeout - now} / scale(timeout, urgent_share);
  if (time_left > 0 && time_left < 1 && answer.is(Status::unknown))
    max_delay = std::max(scale(max_delay, time_left * time_left), min_retry_delay);
  return {held.throttled ? max_delay : std::min(first_retry_delay, heartbeat_interval(timeout) / 2), max_delay};
}

Duration next_heartbeat_delay(StepContext& ctx, const HeldHook& held, Duration timeout) {
  if (held.throttled) return ctx.random_between(scale(timeout, throttled_earliest), scale(timeout, throttled_latest));
  return ctx.random_between(scale(heartbeat_interval(timeout), 1 - heartbeat_jitter), heartbeat_interval(timeout));
}

}  // namespace

Duration heartbeat_interval(Duration timeout) { return timeout / heartbeats_per_timeout; }

Duration resend_delay(Duration timeout) {
  return std::clamp(heartbeat_interval(timeout) / 2, min_resend_delay, max_retry_delay);
}

bool schedule_next_call(StepContext& ctx, HeldHook& held, Duration timeout, const Answer& answer) {
  const bool throttled_twice = answer.throttled && held.call.throttled();
  held.throttled |= throttled_twice && !held.sent && timeout >= min_timeout_to_slow_down;
  const bool new_failure = ctx.record_result(held.call, answer, retry_backoff(held, timeout, answer, ctx.now.mono));

  if (answer.is(Status::done)) {
    held.confirmed = true;
    held.last_heartbeat = held.call.last_start;
    held.call.not_before = held.next_heartbeat = held.last_heartbeat + next_heartbeat_delay(ctx, held, timeout);
  } else if (answer.throttled && held.throttled) {
    // A fleet's drains end together. A throttled completion waits until the next heartbeat would have been sent.
    held.call.not_before =
        std::max(held.call.not_before, std::min(held.next_heartbeat, ctx.now.mono + max_completion_delay));
  }
  return new_failure;
}

}  // namespace lastcall::core
