#include "lastcall/core/notice_summary.hpp"

#include <tuple>

namespace lastcall::core {
namespace {

constexpr RequiredAction full_drain{DrainLevel::drain, true};

ActionSchedule rebalance_schedule(const State& state, const Notice& notice) {
  const Settings& settings = state.settings;
  const Instant seen = notice.seen.mono;
  if (settings.rebalance_action == DrainLevel::notify) return {.until = seen + settings.rebalance_expire};
  // An instance of unknown age counts as new.
  const Instant born = std::min(seen, notice.seen.at(state.persistent.pending_time.value_or(notice.seen.wall)).mono);
  const Instant from = std::max(seen, born + settings.rebalance_min_age);
  return {{settings.rebalance_action, settings.rebalance_action == DrainLevel::drain},
          from,
          from + settings.rebalance_expire};
}

/// The notice with the lowest rank is the primary one. In order: a hard deadline, running scripts, the earliest
/// deadline, any action at all, and the kind.
auto rank(const Notice& notice, RequiredAction required, Instant now) {
  const bool hard = notice.deadline && notice.deadline->hard;
  const bool timed = hard || (notice.deadline && notice.deadline->at.mono > now);
  return std::tuple{!hard, !required.scripts, timed ? notice.deadline->at.mono : Instant::max(), !required.any(),
                    notice.kind};
}

/// None if nothing may be forced.
std::optional<Window> force_window_of(const State& state, const Notice& primary, Instant now) {
  const Settings& settings = state.settings;
  const Notice* forcing = settings.config_degraded ? find_notice(state.persistent, NoticeKind::spot) : &primary;
  if (!forcing || !forcing->deadline || !forcing->deadline->hard) return std::nullopt;
  Window window = Window::of(*forcing->deadline, settings);
  // Only a Spot deadline ends the host by itself. If any other has passed, the host has stayed, so nothing is forced.
  if (forcing->kind != NoticeKind::spot && now >= window.end) return std::nullopt;
  if (settings.config_degraded) return window;

  // A blocked item gets half of the first hard window before it is forced. A second window does not restart that wait.
  for (const Notice& notice : state.persistent.notices) {
    if (notice.deadline && notice.deadline->hard)
      window.no_force_before = std::min(window.no_force_before, Window::of(*notice.deadline, settings).half());
  }
  return window;
}

}  // namespace

std::optional<Duration> maintenance_lead(const Settings& settings, const Notice& notice) {
  const auto& by_code = settings.maintenance_lead_by_code;
  if (const auto named = by_code.find(notice.detail); named != by_code.end()) return named->second;
  if (notice.detail == "system-maintenance") return std::nullopt;
  if (settings.maintenance_lead) return settings.maintenance_lead;
  return notice.clustered ? std::optional{default_maintenance_lead} : std::nullopt;
}

bool stops_instance(const Notice& notice) {
  return notice.detail == "instance-stop" || notice.detail == "instance-retirement";
}

ActionSchedule action_schedule(const State& state, const Notice& notice) {
  ActionSchedule schedule{.required = full_drain, .until = notice.expires ? notice.expires->mono : Instant::max()};
  switch (notice.kind) {
    case NoticeKind::rebalance:
      return rebalance_schedule(state, notice);
    case NoticeKind::maintenance:
      if (stops_instance(notice)) schedule.until = Instant::max();
      if (const auto lead = maintenance_lead(state.settings, notice); lead && notice.deadline) {
        schedule.from = notice.deadline->at.mono - *lead;
      } else {
        schedule.required = {};
      }
      break;
    case NoticeKind::shutdown:
      if (state.settings.shutdown_action != ShutdownAction::drain || notice.detail != "poweroff") {
        schedule.required.level = DrainLevel::notify;
      }
      break;
    case NoticeKind::spot:
    case NoticeKind::scale_in:
    case NoticeKind::manual:
      break;
  }
  return schedule;
}

RequiredAction required_action(const State& state, const Notice& notice, Instant now) {
  return state.settings.observe_only ? RequiredAction{} : configured_action(state, notice, now);
}

RequiredAction configured_action(const State& state, const Notice& notice, Instant now) {
  const ActionSchedule schedule = action_schedule(state, notice);
  return now >= schedule.from ? schedule.required : RequiredAction{};
}

bool came_after(const Notice& notice, const Drain& drain) {
  // Within one millisecond, serial numbers give the order.
  return drain.finished_at && notice.seen.mono >= drain.finished_at->mono &&
         notice.scripts.serial > drain.post_drain_scripts->serial;
}

bool termination_came_after(const PersistentState& persistent, const Drain& drain) {
  return std::ranges::any_of(persistent.notices, [&](const Notice& notice) {
    return (notice.kind == NoticeKind::spot || notice.kind == NoticeKind::scale_in) && came_after(notice, drain);
  });
}

const Notice* find_notice(const PersistentState& persistent, NoticeKind kind) {
  const auto found = std::ranges::find(persistent.notices, kind, &Notice::kind);
  return found == persistent.notices.end() ? nullptr : &*found;
}

Notice* find_notice(PersistentState& persistent, NoticeKind kind) {
  const auto found = std::ranges::find(persistent.notices, kind, &Notice::kind);
  return found == persistent.notices.end() ? nullptr : &*found;
}

bool any_is_active(const PersistentState& persistent, const std::vector<NoticeKind>& kinds) {
  return std::ranges::any_of(persistent.notices, [&](const Notice& notice) {
    return std::ranges::count(kinds, notice.rehearses.value_or(notice.kind)) > 0;
  });
}

const Notice* find_rehearsal(const PersistentState& persistent) {
  const Notice* manual = find_notice(persistent, NoticeKind::manual);
  return manual && manual->rehearses ? manual : nullptr;
}

bool going_away(const PersistentState& persistent) {
  return find_notice(persistent, NoticeKind::spot) || find_notice(persistent, NoticeKind::scale_in);
}

DrainContext context_of(const PersistentState& persistent, const Notice& notice) {
  return {.episode = persistent.episode ? persistent.episode->id : "",
          .kind = notice.rehearses.value_or(notice.kind),
          .detail = notice.detail,
          .rehearsal = notice.rehearses.has_value(),
          .reason = notice.reason,
          .user = notice.user};
}

bool shutdown_unconfirmed(const State& state) {
  return find_notice(state.persistent, NoticeKind::shutdown) && !state.shutdown.announced &&
         !state.shutdown.check.is(Status::not_yet);
}

NoticeSummary summarise_notices(const State& state, Instant now) {
  NoticeSummary summary;
  RequiredAction primary_action;
  for (const Notice& notice : state.persistent.notices) {
    const RequiredAction required = configured_action(state, notice, now);
    if (!state.settings.observe_only) {
      summary.required = {std::max(summary.required.level, required.level),
                          summary.required.scripts || required.scripts};
    }
    if (!summary.primary || rank(notice, required, now) < rank(*summary.primary, primary_action, now)) {
      summary.primary = &notice;
      primary_action = required;
    }
  }
  if (!summary.primary) return summary;

  summary.context = context_of(state.persistent, *summary.primary);
  if (const auto& deadline = summary.primary->deadline; deadline && (deadline->hard || deadline->at.mono > now)) {
    summary.deadline = deadline;
    summary.context.deadline = deadline->at.wall;
    summary.script_window = Window::of(*deadline, state.settings);
  }

  summary.force_window = force_window_of(state, *summary.primary, now);

  // A shutdown does not wait for a later deadline, even a hard one, so the last scripts must fit in its delay.
  const Notice* shutdown = find_notice(state.persistent, NoticeKind::shutdown);
  if (shutdown && shutdown->deadline && !shutdown_unconfirmed(state)) {
    const Window granted = Window::of(*shutdown->deadline, state.settings);
    if (!summary.script_window || granted.end < summary.script_window->end) summary.script_window = granted;
  }
  return summary;
}

}  // namespace lastcall::core
