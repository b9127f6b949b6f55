#pragma once

#include "lastcall/core/state.hpp"
#include "lastcall/core/window.hpp"

// What the active notices require, taken together. Everything here is computed from the state, and nothing is stored.
namespace lastcall::core {

/// What a notice requires of the host.
struct RequiredAction {
  DrainLevel level = DrainLevel::notify;
  bool scripts = false;  ///< whether `pre-drain`, `drain` and `post-drain` scripts run

  [[nodiscard]] bool any() const { return scripts || level != DrainLevel::notify; }
};

/// A notice only notifies until `from`. Its action then applies, and the notice ends at `until`.
struct ActionSchedule {
  RequiredAction required;
  Instant from = Instant::min();
  Instant until = Instant::max();
};

ActionSchedule action_schedule(const State& state, const Notice& notice);
RequiredAction required_action(const State& state, const Notice& notice, Instant now);

/// The same, as if `agent.observe_only` were off.
RequiredAction configured_action(const State& state, const Notice& notice, Instant now);

/// How long before a maintenance event the host drains. None if the event only notifies.
std::optional<Duration> maintenance_lead(const Settings& settings, const Notice& notice);

/// Whether a maintenance event stops or retires the instance. If so, its times are only the earliest start.
bool stops_instance(const Notice& notice);

/// Whether the drain had finished before the notice came.
bool came_after(const Notice& notice, const Drain& drain);

/// Whether a Spot or scale-in notice came after the drain had finished.
bool termination_came_after(const PersistentState& persistent, const Drain& drain);

/// Whether a shutdown notice was loaded from the state file, and systemd has not confirmed it. It may be from before a
/// soft reboot.
bool shutdown_unconfirmed(const State& state);

const Notice* find_notice(const PersistentState& persistent, NoticeKind kind);
Notice* find_notice(PersistentState& persistent, NoticeKind kind);

/// A rehearsal counts as the notice that it rehearses.
bool any_is_active(const PersistentState& persistent, const std::vector<NoticeKind>& kinds);

/// The manual notice, if it is a rehearsal.
const Notice* find_rehearsal(const PersistentState& persistent);

/// Whether a Spot or scale-in notice is active.
bool going_away(const PersistentState& persistent);

/// What scripts, workloads and reports are told about one notice, apart from its deadline.
DrainContext context_of(const PersistentState& persistent, const Notice& notice);

struct NoticeSummary {
  RequiredAction required;
  const Notice* primary = nullptr;
  std::optional<Deadline> deadline;
  DrainContext context;
  std::optional<Window> script_window;  ///< limits the scripts and the end of the drain
  std::optional<Window> force_window;   ///< sets the force times. None if nothing may be forced
};

NoticeSummary summarise_notices(const State& state, Instant now);

}  // namespace lastcall::core
