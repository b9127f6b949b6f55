#include "lastcall/core/episode.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/standing.hpp"

// Scheduled maintenance events. A notice's id is maintenance/EVENT/TIME, so an event that is moved is announced again.
namespace lastcall::core {
namespace {

std::string_view event_id(const Notice& notice) {
  const std::string_view id = notice.id;
  const std::size_t from = id.find('/') + 1;
  return id.substr(from, id.rfind('/') - from);
}

Notice notice_for(const Turn& turn, const ScheduledEvent& event, bool clustered) {
  Notice notice{.kind = Kind::maintenance,
                .id = fmt::format("maintenance/{}/{}", event.id, to_text(event.not_before)),
                .detail = event.code,
                .deadline = Deadline{turn.now.at(event.not_before), turn.now, false},
                .clustered = clustered};
  if (event.not_after && !stops_instance(notice)) notice.expires = turn.now.at(*event.not_after);
  return notice;
}

void refresh(Notice& active, const Notice& listed) {
  active.clustered |= listed.clustered;
  // These differ only where the clock has been corrected, which may delay a notice's end but never brings it.
  if (std::chrono::abs(listed.deadline->at.mono - active.deadline->at.mono) > clock_tolerance)
    active.deadline->at = listed.deadline->at;
  const bool same_end = active.expires && listed.expires && active.expires->wall == listed.expires->wall;
  if (!same_end || listed.expires->mono > active.expires->mono + clock_tolerance) active.expires = listed.expires;
}

bool rebooted_for(const Turn& turn, const Notice& notice) {
  if (notice.detail != "instance-reboot" && notice.detail != "system-reboot") return false;
  const Duration lead = maintenance_lead(turn.settings, notice).value_or(default_maintenance_lead);
  return turn.state.started >= notice.deadline->at.mono - lead;
}

}  // namespace

void on(Turn& turn, const event::MaintenancePolled& polled) {
  turn.state.heard.insert(Kind::maintenance);
  std::map<std::string, Notice> unseen;
  std::set<std::string_view> listed_events;
  for (const ScheduledEvent& event : polled.schedule.active) {
    Notice notice = notice_for(turn, event, polled.clustered);
    unseen.emplace(notice.id, notice);
    listed_events.insert(event.id);
  }
  std::set<std::string> unlisted;
  for (Notice& notice : turn.facts.notices) {
    if (notice.kind != Kind::maintenance) continue;
    if (const auto listed = unseen.extract(notice.id)) {
      refresh(notice, listed.mapped());
    } else {
      unlisted.insert(notice.id);
    }
  }
  for (auto& [id, notice] : unseen) admit(turn, std::move(notice));

  const std::set<std::string_view> unreadable{polled.schedule.unreadable.begin(), polled.schedule.unreadable.end()};
  end_notices(turn, "it has been moved", Ending::may_return, [&](const Notice& notice) {
    return unlisted.contains(notice.id) && listed_events.contains(event_id(notice));
  });
  end_notices(turn, "it was cancelled or completed", Ending::may_return, [&](const Notice& notice) {
    return unlisted.contains(notice.id) && !unreadable.contains("") && !unreadable.contains(event_id(notice));
  });
}

void advance_maintenance(Turn& turn) {
  end_notices(turn, "the host has booted again", Ending::final, [&](const Notice& notice) {
    return notice.kind == Kind::maintenance && seen_in_earlier_boot(turn, notice) && rebooted_for(turn, notice);
  });
  for (Notice& notice : turn.facts.notices) {
    if (notice.kind == Kind::maintenance) notice.boot_id = turn.facts.boot_id;  // a reboot counts once
  }
}

}  // namespace lastcall::core
