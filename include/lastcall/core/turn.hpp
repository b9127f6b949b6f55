#pragma once

#include "lastcall/core/step.hpp"

namespace lastcall::core {

/// How long to wait after a failure: `first`, doubling up to `most`, less some jitter.
struct Backoff {
  Duration first;
  Duration most;
};

/// One step in the making.
class Turn {
 public:
  Turn(State& whole, Moment time) : state(whole), facts(whole.facts), settings(whole.settings), now(time) {}

  State& state;
  Facts& facts;
  const Settings& settings;
  Moment now;
  Decision decision;

  void act(Action action) { decision.actions.push_back(std::move(action)); }

  /// Whether `time` has come. Asking is what sets the alarm, so no timer is ever stored or forgotten.
  bool reached(Instant time);

  /// Whether to make the call now. If so, it counts as under way.
  bool begin(Attempt& attempt);

  /// Takes a call's answer. True where it is a failure unlike the last, and so worth logging.
  bool settle(Attempt& attempt, const Result<>& result, Backoff backoff);

  Duration between(Duration least, Duration most);
  Serial next_serial();
  StageRun new_run() { return {.serial = next_serial(), .began = now}; }

  template <class... Args>
  void say(Level level, fmt::format_string<Args...> format, Args&&... args) {
    act(action::Say{level, fmt::format(format, std::forward<Args>(args)...)});
  }
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    say(Level::info, format, std::forward<Args>(args)...);
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    say(Level::warn, format, std::forward<Args>(args)...);
  }
};

}  // namespace lastcall::core
