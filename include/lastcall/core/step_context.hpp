#pragma once

#include "lastcall/core/backoff.hpp"
#include "lastcall/core/step.hpp"

// Nothing in the core blocks. A `_wait_over` function returns true if its wait is over. Otherwise it requests a Tick
// for the time at which the wait would time out.
namespace lastcall::core {

/// The state, the time and the output of one call to `step`. Every part of the core is passed it.
class StepContext {
 public:
  StepContext(State& full_state, Timestamp time)
      : state(full_state), persistent(full_state.persistent), settings(full_state.settings), now(time) {}

  State& state;
  PersistentState& persistent;
  const Settings& settings;
  Timestamp now;
  Decision decision;

  void emit(Action action) { decision.actions.push_back(std::move(action)); }

  [[nodiscard]] bool reached(Instant time) const { return time <= now.mono; }

  /// Requests a Tick at `time`, if that is in the future. No timer is stored, so each step must request it again.
  void wake_at(Instant time);

  /// Returns true if the call is due, and marks it in flight. Otherwise it requests a Tick for when it will be due. The
  /// server's Retry-After is obeyed up to `latest`.
  bool try_start(RetryState& retry, Instant latest = Instant::max());

  /// Records a call's answer, and sets the time of the next try, with jitter. True if it is a new kind of failure,
  /// which is worth logging.
  bool record_result(RetryState& retry, const Answer& answer, Backoff backoff);

  Duration random_between(Duration min, Duration max);
  Serial next_serial();
  StageRun new_run() { return {.serial = next_serial(), .began = now}; }

  template <class... Args>
  void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
    emit(action::Log{level, fmt::format(format, std::forward<Args>(args)...)});
  }
  void log_item(LogLevel level, std::string item, std::string text) {
    emit(action::Log{level, std::move(text), std::move(item)});
  }
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::info, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    log(LogLevel::warn, format, std::forward<Args>(args)...);
  }
};

}  // namespace lastcall::core
