#include "lastcall/core/step_context.hpp"

namespace lastcall::core {

void StepContext::wake_at(Instant time) {
  if (!reached(time) && time != Instant::max()) decision.wake = std::min(decision.wake.value_or(time), time);
}

bool StepContext::try_start(RetryState& retry, Instant latest) {
  if (retry.in_flight) return false;
  const Instant due = std::max(retry.not_before, std::min(retry.retry_after, latest));
  wake_at(due);
  if (!reached(due)) return false;
  retry.in_flight = true;
  retry.last_start = now.mono;
  if (!retry.first_start) retry.first_start = now.mono;
  return true;
}

bool StepContext::record_result(RetryState& retry, const Answer& answer, Backoff backoff) {
  if (answer.is(Status::done)) {
    retry = {.first_start = retry.first_start, .last_start = retry.last_start};
    return false;
  }
  const bool repeated = retry.is(answer.status);
  const bool is_new = !repeated || retry.throttled() != answer.throttled;
  const Duration pause = backoff.pause(retry.failures++);
  retry.in_flight = false;
  retry.not_before = now.mono + random_between(pause / 2, pause);
  retry.retry_after = answer.retry_after ? now.mono + *answer.retry_after : Instant::min();
  if (!retry.failing_since || retry.is(Status::nothing_to_do)) retry.failing_since = now.mono;
  retry.repeats = repeated ? retry.repeats + 1 : 1;
  retry.failure = answer;
  return is_new;
}

Duration StepContext::random_between(Duration min, Duration max) {
  return Duration{std::uniform_int_distribution{min.count(), max.count()}(state.random)};
}

Serial StepContext::next_serial() {
  return persistent.last_serial = Serial{static_cast<std::uint64_t>(persistent.last_serial) + 1};
}

}  // namespace lastcall::core
