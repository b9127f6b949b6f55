#include "lastcall/core/turn.hpp"

namespace lastcall::core {

bool Turn::reached(Instant time) {
  if (time <= now.mono) return true;
  if (time != Instant::max()) decision.wake = std::min(decision.wake.value_or(time), time);
  return false;
}

bool Turn::begin(Attempt& attempt) {
  if (attempt.busy || !reached(attempt.not_before)) return false;
  attempt.busy = true;
  if (!attempt.first_start) attempt.first_start = now.mono;
  return true;
}

bool Turn::settle(Attempt& attempt, const Result<>& result, Backoff backoff) {
  if (result) {
    attempt = {.first_start = attempt.first_start};
    return false;
  }
  Failure failure = result.error();
  const bool news = !attempt.failed_as(failure.cause) || attempt.failure->code != failure.code;
  const Duration pause = std::min(backoff.most, backoff.first * (1 << std::min(attempt.failures, 16)));
  attempt.busy = false;
  attempt.not_before =
      now.mono + std::max(between(pause / 2, pause), std::min(failure.retry_after.value_or(0s), backoff.most));
  if (!attempt.failing_since) attempt.failing_since = now.mono;
  attempt.failure = std::move(failure);
  ++attempt.failures;
  return news;
}

Duration Turn::between(Duration least, Duration most) {
  return Duration{std::uniform_int_distribution{least.count(), most.count()}(state.random)};
}

Serial Turn::next_serial() { return facts.last_serial = Serial{static_cast<std::uint64_t>(facts.last_serial) + 1}; }

}  // namespace lastcall::core
