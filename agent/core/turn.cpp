#include "lastcall/core/turn.hpp"

namespace lastcall::core {

void Turn::wake_at(Instant time) {
  if (!reached(time) && time != Instant::max()) decision.wake = std::min(decision.wake.value_or(time), time);
}

bool Turn::begin(Attempt& attempt, Instant latest) {
  if (attempt.busy) return false;
  const Instant due = std::max(attempt.not_before, std::min(attempt.retry_after, latest));
  wake_at(due);
  if (!reached(due)) return false;
  attempt.busy = true;
  attempt.last_start = now.mono;
  if (!attempt.first_start) attempt.first_start = now.mono;
  return true;
}

bool Turn::settle(Attempt& attempt, const Answer& answer, Backoff backoff) {
  if (answer.is(Status::done)) {
    attempt = {.first_start = attempt.first_start, .last_start = attempt.last_start};
    return false;
  }
  const bool repeated = attempt.is(answer.status);
  const bool news = !repeated || attempt.throttled() != answer.throttled;
  const Duration pause = backoff.pause(attempt.failures++);
  attempt.busy = false;
  attempt.not_before = now.mono + between(pause / 2, pause);
  attempt.retry_after = answer.retry_after ? now.mono + *answer.retry_after : Instant::min();
  if (!attempt.failing_since || attempt.is(Status::nothing_to_do)) attempt.failing_since = now.mono;
  attempt.repeats = repeated ? attempt.repeats + 1 : 1;
  attempt.failure = answer;
  return news;
}

Duration Turn::between(Duration least, Duration most) {
  return Duration{std::uniform_int_distribution{least.count(), most.count()}(state.random)};
}

Serial Turn::next_serial() { return facts.last_serial = Serial{static_cast<std::uint64_t>(facts.last_serial) + 1}; }

}  // namespace lastcall::core
