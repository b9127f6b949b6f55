#pragma once

#include "lastcall/core/backoff.hpp"
#include "lastcall/core/step.hpp"

namespace lastcall::core {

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

  [[nodiscard]] bool reached(Instant time) const { return time <= now.mono; }

  /// Asks for a step at `time`, if that is still to come. No timer is stored, so each step asks again.
  void wake_at(Instant time);

  /// Whether to make the call now. If so, it counts as under way; if not, a step is asked for at its time.
  /// The server's Retry-After is obeyed up to `latest`.
  bool begin(Attempt& attempt, Instant latest = Instant::max());

  /// Takes a call's answer, and sets the time of the next try, less some jitter.
  /// True where it is a failure unlike the last, and so worth logging.
  bool settle(Attempt& attempt, const Answer& answer, Backoff backoff);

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
