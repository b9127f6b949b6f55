#include "lastcall/core/notices.hpp"

#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/notice_summary.hpp"

// What all kinds of notice share. Each kind has a file of its own.
namespace lastcall::core {
namespace {

/// Longer than one failed poll of the target state and its retry.
constexpr Duration sources_timeout = 3s;

/// Nothing terminates the host at a manual or scale-in deadline. So once the deadline has served its purpose, it is
/// dropped, or it would force work that arrives later.
void drop_passed_deadlines(StepContext& ctx) {
  const auto& drain = ctx.persistent.drain;
  const bool finished = drain && drain->finished_at;
  const Notice* spot = find_notice(ctx.persistent, NoticeKind::spot);
  const bool scale_in = find_notice(ctx.persistent, NoticeKind::scale_in) != nullptr;
  for (Notice& notice : ctx.persistent.notices) {
    if ((notice.kind != NoticeKind::manual && notice.kind != NoticeKind::scale_in) || !notice.deadline) continue;
    const Instant end = Window::of(*notice.deadline, ctx.settings).end;
    ctx.wake_at(end);
    const bool superseded = (spot && spot->deadline) || (notice.kind == NoticeKind::manual && scale_in);
    const bool passed = ctx.reached(end) && (finished || superseded);
    const bool met = notice.kind == NoticeKind::manual && finished && termination_came_after(ctx.persistent, *drain);
    if (!passed && !met) continue;
    notice.deadline.reset();
    notice.deadline_dropped = true;
  }
}

}  // namespace

bool sources_wait_over(StepContext& ctx) {
  constexpr std::size_t polled_sources = 4;
  if (ctx.state.answered_sources.size() == polled_sources) return true;
  const Instant limit = ctx.state.state_file.since + sources_timeout;
  ctx.wake_at(limit);
  return ctx.reached(limit);
}

void advance_notices(StepContext& ctx) {
  advance_spot(ctx);
  advance_maintenance(ctx);
  advance_shutdown(ctx);
  advance_scale_in(ctx);
  drop_passed_deadlines(ctx);
  end_notices(ctx, "its time has passed", Ending::final, [&](const Notice& notice) {
    const ActionSchedule schedule = action_schedule(ctx.state, notice);
    ctx.wake_at(schedule.from);
    ctx.wake_at(schedule.until);
    return ctx.reached(schedule.until);
  });
  advance_manual(ctx);
  open_episode(ctx);
  run_notice_scripts(ctx);
}

}  // namespace lastcall::core
