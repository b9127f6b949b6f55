#include "lastcall/core/episode.hpp"

#include <tuple>

namespace lastcall::core {
namespace {

constexpr Demand full_drain{Reach::drain, true};

/// What a host gets that is, against the odds, still running at its deadline.
constexpr Duration borrowed_time = 10s;

Course rebalance_course(const State& state, const Notice& notice) {
  const Settings& settings = state.settings;
  const Instant seen = notice.seen.mono;
  if (settings.rebalance_action == Reach::notify) return {.until = seen + settings.rebalance_expire};
  // An instance of unknown age is taken to be new.
  const Instant born = std::min(seen, notice.seen.at(state.facts.pending_time.value_or(notice.seen.wall)).mono);
  const Instant from = std::max(seen, born + settings.rebalance_min_age);
  return {
      {settings.rebalance_action, settings.rebalance_action == Reach::drain}, from, from + settings.rebalance_expire};
}

/// Lower drives: hard deadlines, then soft ones among those that drain, then whatever asks the most, then Spot.
auto rank(const Notice& notice, Demand demand, Instant now) {
  const bool hard = notice.deadline && notice.deadline->hard;
  const bool timed = hard || (notice.deadline && notice.deadline->at.mono > now);
  return std::tuple{!hard, !demand.scripts, timed ? notice.deadline->at.mono : Instant::max(), !demand.any(),
                    notice.kind};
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

Course course_of(const State& state, const Notice& notice) {
  Course course{.demand = full_drain, .until = notice.expires ? notice.expires->mono : Instant::max()};
  switch (notice.kind) {
    case Kind::rebalance:
      return rebalance_course(state, notice);
    case Kind::maintenance:
      if (stops_instance(notice)) course.until = Instant::max();
      if (const auto lead = maintenance_lead(state.settings, notice); lead && notice.deadline) {
        course.from = notice.deadline->at.mono - *lead;
      } else {
        course.demand = {};
      }
      break;
    case Kind::shutdown:
      if (state.settings.shutdown_action != ShutdownAction::drain || notice.detail != "poweroff") {
        course.demand.reach = Reach::notify;
      }
      break;
    case Kind::spot:
    case Kind::scale_in:
    case Kind::manual:
      break;
  }
  return course;
}

Demand demand_of(const State& state, const Notice& notice, Instant now) {
  const Course course = course_of(state, notice);
  return now >= course.from ? course.demand : Demand{};
}

bool came_after(const Notice& notice, const Drain& drain) {
  // Serials order what happened within one millisecond.
  return drain.concluded && notice.seen.mono >= drain.concluded->mono && notice.hooks.serial > drain.post_hooks->serial;
}

bool overtaken(const Facts& facts, const Drain& drain) {
  return std::ranges::any_of(facts.notices, [&](const Notice& notice) {
    return (notice.kind == Kind::spot || notice.kind == Kind::scale_in) && came_after(notice, drain);
  });
}

const Notice* find_notice(const Facts& facts, Kind kind) {
  const auto found = std::ranges::find(facts.notices, kind, &Notice::kind);
  return found == facts.notices.end() ? nullptr : &*found;
}

Notice* find_notice(Facts& facts, Kind kind) {
  const auto found = std::ranges::find(facts.notices, kind, &Notice::kind);
  return found == facts.notices.end() ? nullptr : &*found;
}

bool shutdown_unconfirmed(const State& state) {
  return find_notice(state.facts, Kind::shutdown) && !state.shutdown.announced &&
         !state.shutdown.check.is(Status::not_yet);
}

Window Window::of(const Deadline& deadline, const Settings& settings) {
  const Instant start = deadline.learned.mono;
  const Instant end = deadline.at.mono > start ? deadline.at.mono : start + borrowed_time;
  return {start, end, std::min(settings.reserve, (end - start) / 4), deadline.hard};
}

Outlook outlook(const State& state, Instant now) {
  Outlook seen;
  Demand driving;
  for (const Notice& notice : state.facts.notices) {
    const Demand demand = demand_of(state, notice, now);
    seen.demand = {std::max(seen.demand.reach, demand.reach), seen.demand.scripts || demand.scripts};
    if (!seen.driver || rank(notice, demand, now) < rank(*seen.driver, driving, now)) {
      seen.driver = &notice;
      driving = demand;
    }
  }
  if (!seen.driver) return seen;

  seen.occasion = {.kind = seen.driver->kind, .detail = seen.driver->detail};
  if (state.facts.episode) seen.occasion.episode = state.facts.episode->id;
  if (const auto& deadline = seen.driver->deadline; deadline && (deadline->hard || deadline->at.mono > now)) {
    seen.deadline = deadline;
    seen.occasion.deadline = deadline->at.wall;
    seen.pace = Window::of(*deadline, state.settings);
  }

  const Notice* forcer = state.settings.cautious ? find_notice(state.facts, Kind::spot) : seen.driver;
  if (forcer && forcer->deadline && forcer->deadline->hard) seen.force = Window::of(*forcer->deadline, state.settings);
  // Only a Spot deadline ends the host by itself. Past any other, the host has stayed, and force comes too late.
  if (seen.force && forcer->kind != Kind::spot && now >= seen.force->end) seen.force.reset();

  // A budget that has had half of one window does not get half of the next as well.
  for (const Notice& notice : state.facts.notices) {
    if (!seen.force || state.settings.cautious || !notice.deadline || !notice.deadline->hard) continue;
    seen.force->patient_until =
        std::min(seen.force->patient_until, Window::of(*notice.deadline, state.settings).half());
  }

  // A host that is going down does not wait for a later deadline, however hard: its last hooks must run now.
  const Notice* shutdown = find_notice(state.facts, Kind::shutdown);
  if (shutdown && shutdown->deadline && !shutdown_unconfirmed(state)) {
    const Window granted = Window::of(*shutdown->deadline, state.settings);
    if (!seen.pace || granted.end < seen.pace->end) seen.pace = granted;
  }
  return seen;
}

Instant stage_end(const Settings& settings, const std::optional<Window>& window, Instant began,
                  Instant (Window::*limit)() const) {
  const Instant timeout = began + settings.hook_timeout;
  if (!window) return timeout;
  const Instant end = (*window.*limit)();
  return window->hard ? end : std::min(end, timeout);
}

}  // namespace lastcall::core
