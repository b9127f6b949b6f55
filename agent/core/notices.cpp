#include "lastcall/core/notices.hpp"

#include "lastcall/core/episode.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/standing.hpp"

namespace lastcall::core {
namespace {

constexpr Duration spot_afterlife = 10min;
constexpr Duration maintenance_length = 1h;

/// Follows the source's own time where the clock that placed it has since proved wrong.
void realign(Turn& turn, Notice& notice) {
  const Duration drift = turn.now.at(notice.deadline->at.wall).mono - notice.deadline->at.mono;
  if (std::chrono::abs(drift) <= clock_tolerance) return;
  notice.deadline->at.mono += drift;
  if (notice.expires) notice.expires->mono += drift;
}

bool rebooted(const Turn& turn, const Notice& notice) { return notice.boot_id != turn.facts.boot_id; }

/// The instance now runs somewhere else, so what was said of the old place is over.
void come_back(Turn& turn) {
  const Notice* spot = find_notice(turn.facts, Kind::spot);
  if (!spot || spot->detail == "terminate") return;
  end_notices(turn, "the instance is running again",
              [](const Notice& notice) { return notice.kind == Kind::spot || notice.kind == Kind::rebalance; });
}

void end_kind(Turn& turn, Kind kind, std::string_view why) {
  end_notices(turn, why, [&](const Notice& notice) { return notice.kind == kind; });
}

bool rebooted_for(const Turn& turn, const Notice& notice) {
  if (notice.kind != Kind::maintenance || !notice.detail.ends_with("-reboot") || !notice.deadline) return false;
  const Duration lead = maintenance_lead(turn.settings, notice).value_or(default_maintenance_lead);
  return turn.state.started >= notice.deadline->at.mono - lead;
}

void look_back_over_reboot(Turn& turn) {
  const auto stale = [&](const Notice& notice) { return rebooted(turn, notice); };
  if (std::ranges::none_of(turn.facts.notices, stale)) return;
  if (const Notice* spot = find_notice(turn.facts, Kind::spot);
      spot && stale(*spot) && spot->deadline && spot->deadline->at.mono <= turn.state.started) {
    come_back(turn);
  }
  end_notices(turn, "the host has booted again", [&](const Notice& notice) {
    return stale(notice) && (notice.kind == Kind::shutdown || rebooted_for(turn, notice));
  });
  // A reboot counts once. Only a Spot notice still needs to know of it, when its path turns empty.
  for (Notice& notice : turn.facts.notices) {
    if (notice.kind != Kind::spot) notice.boot_id = turn.facts.boot_id;
  }
}

std::string own_id(Turn& turn, Kind kind) {
  return fmt::format("{}/{}", kind, static_cast<std::uint64_t>(turn.next_serial()));
}

std::string_view event_id(const Notice& notice) {
  const std::string_view id = notice.id;
  const std::size_t from = id.find('/') + 1;
  return id.substr(from, id.rfind('/') - from);
}

}  // namespace

void on(Turn& turn, const event::Identified& identified) { turn.state.pending_time = identified.pending_time; }

void on(Turn& turn, const event::Woke& /*woke*/) {
  come_back(turn);
  look_up_afresh(turn);
}

void on(Turn& turn, const event::SpotPolled& polled) {
  turn.state.heard.insert(Kind::spot);
  Notice* standing = find_notice(turn.facts, Kind::spot);
  if (!polled.notice) {
    if (standing && (rebooted(turn, *standing) || standing->deadline->at.mono <= turn.now.mono)) come_back(turn);
    return;
  }
  const Moment at = turn.now.at(polled.notice->time);
  Notice notice{.kind = Kind::spot,
                .id = "spot/" + to_text(at.wall),
                .detail = polled.notice->action,
                .deadline = Deadline{at, turn.now, true},
                .expires = at + spot_afterlife};
  if (!standing) return admit(turn, std::move(notice));

  // The time is approximate and may wander. It is still one notice, whose deadline only comes closer.
  standing->detail = notice.detail;
  if (at.wall < standing->deadline->at.wall) {
    standing->id = notice.id;
    standing->deadline->at = at;
    standing->expires = notice.expires;
  }
  realign(turn, *standing);
}

void on(Turn& turn, const event::TargetPolled& polled) {
  const bool first_answer = turn.state.heard.insert(Kind::scale_in).second;
  Facts& facts = turn.facts;
  if (!polled.state || *polled.state == facts.target) return;
  const std::string& target = *polled.state;
  facts.target = target;
  facts.target_since = turn.now;
  facts.released.clear();
  drop_holds(turn, Transition::terminating);
  if (!first_answer) look_up_afresh(turn);  // the look-up at start-up serves the first

  if (target == "InService") {
    facts.served = true;
    end_kind(turn, Kind::scale_in, "the instance is returning to service");
  } else if (target == "Terminated" || (facts.served && target.starts_with("Warmed:"))) {
    if (Notice* standing = find_notice(facts, Kind::scale_in)) {
      standing->detail = target;
    } else {
      Notice notice{.kind = Kind::scale_in, .id = own_id(turn, Kind::scale_in), .detail = target, .seen = turn.now};
      follow_hook_limit(turn, notice);
      admit(turn, std::move(notice));
    }
  }
}

void on(Turn& turn, const event::RebalancePolled& polled) {
  turn.state.heard.insert(Kind::rebalance);
  if (!polled.notice_time) return;
  std::string id = "rebalance/" + to_text(*polled.notice_time);
  if (Notice* standing = find_notice(turn.facts, Kind::rebalance)) {
    standing->id = std::move(id);  // so that the signal as it reads at the end is the one that stays ended
  } else {
    admit(turn, {.kind = Kind::rebalance, .id = std::move(id)});
  }
}

void on(Turn& turn, const event::MaintenancePolled& polled) {
  turn.state.heard.insert(Kind::maintenance);
  std::set<std::string> listed;
  for (const ScheduledEvent& event : polled.schedule.active) {
    const Moment at = turn.now.at(event.not_before);
    Notice notice{.kind = Kind::maintenance,
                  .id = fmt::format("maintenance/{}/{}", event.id, to_text(at.wall)),
                  .detail = event.code,
                  .deadline = Deadline{at, turn.now, false},
                  .expires = event.not_after ? turn.now.at(*event.not_after) : at + maintenance_length,
                  .clustered = polled.clustered};
    listed.insert(notice.id);
    const auto standing = std::ranges::find(turn.facts.notices, notice.id, &Notice::id);
    if (standing == turn.facts.notices.end()) {
      admit(turn, std::move(notice));
      continue;
    }
    standing->clustered |= polled.clustered;
    realign(turn, *standing);
    if (standing->expires->wall != notice.expires->wall) standing->expires = notice.expires;
  }

  const auto unlisted = [&](const Notice& notice) {
    return notice.kind == Kind::maintenance && !listed.contains(notice.id);
  };
  // Moved is not ended: it may be moved back.
  std::erase_if(turn.facts.notices, [&](const Notice& notice) {
    return unlisted(notice) && std::ranges::count(polled.schedule.active, event_id(notice), &ScheduledEvent::id) > 0;
  });
  end_notices(turn, "it was cancelled or completed", [&](const Notice& notice) {
    return unlisted(notice) && std::ranges::none_of(polled.schedule.unreadable, [&](const std::string& id) {
             return id.empty() || id == event_id(notice);
           });
  });
}

void on(Turn& turn, const event::ShutdownBegan& began) {
  look_back_over_reboot(turn);
  const Moment at = turn.now + began.delay;
  if (Notice* standing = find_notice(turn.facts, Kind::shutdown)) {
    // The shutdown unit speaks after logind, and knows better.
    if (began.detail != "unknown") standing->detail = began.detail;
    standing->deadline->at = at;
    return;
  }
  admit(turn, {.kind = Kind::shutdown,
               .id = own_id(turn, Kind::shutdown),
               .detail = began.detail,
               .deadline = Deadline{at, turn.now, false}});
}

void on(Turn& turn, const event::ShutdownCancelled& /*cancelled*/) {
  end_kind(turn, Kind::shutdown, "the shutdown was called off");
}

void on(Turn& turn, const event::DrainRequested& requested) {
  std::optional<Deadline> deadline;
  if (requested.within) deadline = {turn.now + *requested.within, turn.now, true};
  Notice* standing = find_notice(turn.facts, Kind::manual);
  if (!standing) return admit(turn, {.kind = Kind::manual, .id = own_id(turn, Kind::manual), .deadline = deadline});
  if (deadline && (!standing->deadline || deadline->at.mono < standing->deadline->at.mono))
    standing->deadline = deadline;
}

void on(Turn& turn, const event::ResumeRequested& /*requested*/) {
  if (resume_refusal(turn.facts)) return;
  end_notices(turn, "resumed by hand", [&](const Notice& notice) {
    return demand_of(turn.state, notice, turn.now.mono).reach != Reach::notify;
  });
}

bool sources_heard(Turn& turn) {
  constexpr std::size_t polled_sources = 4;
  return turn.state.heard.size() == polled_sources || turn.reached(turn.state.started + 3s);
}

std::optional<std::string> resume_refusal(const Facts& facts) {
  for (const Kind kind : {Kind::spot, Kind::scale_in}) {
    if (find_notice(facts, kind)) {
      return fmt::format("a {} notice stands: this instance is going away, and stays drained", kind);
    }
  }
  return std::nullopt;
}

void advance_notices(Turn& turn) {
  look_back_over_reboot(turn);
  if (Notice* scale_in = find_notice(turn.facts, Kind::scale_in)) follow_hook_limit(turn, *scale_in);
  end_notices(turn, "its time has passed", [&](const Notice& notice) {
    const Course course = course_of(turn.state, notice);
    turn.reached(course.from);
    return turn.reached(course.until);
  });
  run_notice_hooks(turn);
}

}  // namespace lastcall::core
