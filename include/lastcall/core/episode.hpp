#pragma once

#include "lastcall/core/state.hpp"

// What the standing notices add up to. All of it is derived.
namespace lastcall::core {

/// What a notice asks of the host.
struct Demand {
  Reach reach = Reach::notify;
  bool scripts = false;  ///< the stages from pre-drain to post-drain

  [[nodiscard]] bool any() const { return scripts || reach != Reach::notify; }
};

/// A notice notifies until `from`, and then makes its demand.
struct Course {
  Demand demand;
  Instant from = Instant::min();
  Instant until = Instant::max();
};

Course course_of(const State& state, const Notice& notice);
Demand demand_of(const State& state, const Notice& notice, Instant now);

/// How long before a maintenance event the host drains; none where it only notifies.
std::optional<Duration> maintenance_lead(const Settings& settings, const Notice& notice);

/// Whether a maintenance event stops or retires the instance. Its times then say only when that begins at the earliest.
bool stops_instance(const Notice& notice);

/// Whether the drain had finished before the notice came.
bool came_after(const Notice& notice, const Drain& drain);

/// Whether a notice that ends the instance has come since the drain finished.
bool overtaken(const Facts& facts, const Drain& drain);

/// Whether there is a shutdown notice that only the journal vouches for. It may date from before a soft reboot.
bool shutdown_unconfirmed(const State& state);

const Notice* find_notice(const Facts& facts, Kind kind);
Notice* find_notice(Facts& facts, Kind kind);

/// The time between learning a deadline and reaching it.
struct Window {
  Instant start;
  Instant end;
  Duration reserve{};
  bool hard = false;
  Instant patient_until = half();  ///< nothing is forced before this

  static Window of(const Deadline& deadline, const Settings& settings);

  /// When waiting ends and post-drain hooks begin.
  [[nodiscard]] Instant cutoff() const { return end - reserve; }
  [[nodiscard]] Instant quarter() const { return start + (end - start) / 4; }
  [[nodiscard]] Instant half() const { return start + (end - start) / 2; }
  /// When the last hooks are stopped, so that the final report still gets out.
  [[nodiscard]] Instant last_call() const { return end - std::min<Duration>(3s, reserve * 3 / 10); }
  /// `latency` is how long the request will take to have its effect.
  [[nodiscard]] Instant force_time(Duration grace, Duration latency) const {
    return std::max(patient_until, cutoff() - grace - latency);
  }
};

struct Outlook {
  Demand demand;
  const Notice* driver = nullptr;
  std::optional<Deadline> deadline;
  Occasion occasion;
  std::optional<Window> pace;   ///< times the hooks and the end of the drain
  std::optional<Window> force;  ///< times force; none where nothing may be forced
};

Outlook outlook(const State& state, Instant now);

/// When a stage that began at `began` ends, given what its window would allow.
Instant stage_end(const Settings& settings, const std::optional<Window>& window, Instant began,
                  Instant (Window::*limit)() const);

}  // namespace lastcall::core
