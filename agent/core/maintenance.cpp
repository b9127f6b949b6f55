#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

// Scheduled maintenance events. A notice's id is maintenance/EVENT/TIME, so an event that is moved is announced again.
namespace lastcall::core {
namespace {

std::string_view event_id(const Notice& notice) {
  const std::string_view id = notice.id;
  const std::size_t from = id.find('/') + 1;
  return id.substr(from, id.rfind('/') - from);
}

Notice notice_for(const StepContext& ctx, const ScheduledEvent& event, bool clustered) {
  Notice notice{.kind = NoticeKind::maintenance,
                .id = fmt::format("maintenance/{}/{}", event.id, to_text(event.not_before)),
                .detail = event.code,
                .deadline = Deadline{ctx.now.at(event.not_before), ctx.now, false},
                .clustered = clustered};
  if (event.not_after && !stops_instance(notice)) notice.expires = ctx.now.at(*event.not_after);
  return notice;
}

void refresh(Notice& active, const Notice& listed) {
  active.detail = listed.detail;
  active.clustered |= listed.clustered;
  // The times differ only if the clock has been corrected.
  if (std::chrono::abs(listed.deadline->at.mono - active.deadline->at.mono) > clock_tolerance)
    active.deadline->at = listed.deadline->at;
  // A correction can delay a notice's end, but never bring it forward.
  const bool same_end = active.expires && listed.expires && active.expires->wall == listed.expires->wall;
  if (!same_end || listed.expires->mono > active.expires->mono + clock_tolerance) active.expires = listed.expires;
}

bool rebooted_for(const StepContext& ctx, const Notice& notice) {
  if (notice.detail != "instance-reboot" && notice.detail != "system-reboot") return false;
  const Duration lead = maintenance_lead(ctx.settings, notice).value_or(default_maintenance_lead);
  return ctx.state.started >= notice.deadline->at.mono - lead;
}

}  // namespace

void on(StepContext& ctx, const event::MaintenancePolled& polled) {
  ctx.state.answered_sources.insert(NoticeKind::maintenance);
  std::map<std::string, Notice> unseen;
  std::set<std::string_view> listed_events;
  for (const ScheduledEvent& event : polled.schedule.active) {
    Notice notice = notice_for(ctx, event, polled.clustered);
    unseen.emplace(notice.id, notice);
    listed_events.insert(event.id);
  }
  std::set<std::string> unlisted;
  for (Notice& notice : ctx.persistent.notices) {
    if (notice.kind != NoticeKind::maintenance) continue;
    if (const auto listed = unseen.extract(notice.id)) {
      refresh(notice, listed.mapped());
    } else {
      unlisted.insert(notice.id);
    }
  }
  for (auto& [id, notice] : unseen) activate_notice(ctx, std::move(notice));

  const std::set<std::string_view> unreadable{polled.schedule.unreadable.begin(), polled.schedule.unreadable.end()};
  end_notices(ctx, "it has been moved", Ending::may_return, [&](const Notice& notice) {
    return unlisted.contains(notice.id) && listed_events.contains(event_id(notice));
  });
  end_notices(ctx, "it was cancelled or completed", Ending::may_return, [&](const Notice& notice) {
    return unlisted.contains(notice.id) && !unreadable.contains("") && !unreadable.contains(event_id(notice));
  });
}

void advance_maintenance(StepContext& ctx) {
  end_notices(ctx, "the host has booted again", Ending::final, [&](const Notice& notice) {
    return notice.kind == NoticeKind::maintenance && seen_in_earlier_boot(ctx, notice) && rebooted_for(ctx, notice);
  });
  for (Notice& notice : ctx.persistent.notices) {
    if (notice.kind == NoticeKind::maintenance)
      notice.boot_id = ctx.persistent.boot_id;  // so that each reboot is checked once
  }
}

}  // namespace lastcall::core
