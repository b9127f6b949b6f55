#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/drain.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

// Shutdown notices. One usually ends with the boot, but a soft reboot keeps the boot id, and a shutdown can fail.
namespace lastcall::core {
namespace {

/// EC2 waits "a few minutes" for a shutdown before it cuts the power, whatever the guest's own limits are.
constexpr Duration max_shutdown_delay = 3min;

/// How often to ask systemd whether the system is still stopping.
constexpr Backoff shutdown_check_backoff{1s, 10s};

// If systemd does not answer, these timeouts end the notice.

/// systemd starts no service during a shutdown. So if the agent has restarted and run this long, the system is up.
constexpr Duration restarted_timeout = 5s;
/// Far longer than systemd gives any unit to stop.
constexpr Duration overdue_timeout = 10min;

void end_shutdown(StepContext& ctx, std::string_view why) {
  const Notice* shutdown = find_notice(ctx.persistent, NoticeKind::shutdown);
  if (!shutdown) return;
  const bool began_the_drain = ctx.persistent.drain && ctx.persistent.drain->began.mono >= shutdown->seen.mono;
  end_kind(ctx, NoticeKind::shutdown, why);
  ctx.state.shutdown.announced = false;
  ctx.state.shutdown.check.start_over();
  // Work has kept running since the shutdown's scripts ran, so another notice needs them to run again.
  if (began_the_drain && summarise_notices(ctx.state, ctx.now.mono).required.scripts) restart_drain(ctx);
}

/// Whether the shutdown might be over without the agent having been told.
bool needs_check(const StepContext& ctx, const Notice& shutdown) {
  return !ctx.state.shutdown.announced || ctx.reached(shutdown.deadline->at.mono);
}

Instant unchecked_end(const StepContext& ctx, const Notice& shutdown) {
  const Instant deadline = shutdown.deadline->at.mono;
  if (ctx.state.shutdown.announced) return deadline + overdue_timeout;
  const bool finished = ctx.persistent.drain && ctx.persistent.drain->finished_at;
  const Instant settled = ctx.state.started + restarted_timeout;
  return finished ? settled : std::max(settled, deadline);
}

}  // namespace

void on(StepContext& ctx, const event::ShutdownBegan& began) {
  ctx.state.shutdown.announced = true;
  Notice* active = find_notice(ctx.persistent, NoticeKind::shutdown);
  const Duration used = active ? ctx.now.mono - active->seen.mono : Duration{};
  const Timestamp at = ctx.now + std::min(began.delay, max_shutdown_delay - used);
  if (active) {
    // The shutdown unit reports after logind, and its details are more exact.
    if (began.detail != "unknown") active->detail = began.detail;
    active->deadline->at = at;
    return;
  }
  activate_notice(ctx, {.kind = NoticeKind::shutdown,
                        .id = new_notice_id(ctx, NoticeKind::shutdown),
                        .detail = began.detail,
                        .deadline = Deadline{at, ctx.now, false}});
}

void on(StepContext& ctx, const event::ShutdownCancelled& /*cancelled*/) {
  end_shutdown(ctx, "the shutdown was called off");
}

void on(StepContext& ctx, const event::ShutdownChecked& checked) {
  // `not_yet` records that systemd has answered, and has the check repeated.
  const Answer answer = checked.stopping == YesNo::unknown ? Answer{} : Answer::not_yet("");
  ctx.record_result(ctx.state.shutdown.check, answer, shutdown_check_backoff);
  const Notice* shutdown = find_notice(ctx.persistent, NoticeKind::shutdown);
  if (shutdown && checked.stopping == YesNo::no && needs_check(ctx, *shutdown))
    end_shutdown(ctx, "the system is running again");
}

void advance_shutdown(StepContext& ctx) {
  const Notice* shutdown = find_notice(ctx.persistent, NoticeKind::shutdown);
  if (!shutdown) return;
  if (seen_in_earlier_boot(ctx, *shutdown)) return end_shutdown(ctx, "the host has booted again");
  ctx.wake_at(shutdown->deadline->at.mono);
  if (!needs_check(ctx, *shutdown)) return;

  RetryState& check = ctx.state.shutdown.check;
  if (check.is(Status::unknown)) {
    const Instant end = unchecked_end(ctx, *shutdown);
    ctx.wake_at(end);
    if (ctx.reached(end)) return end_shutdown(ctx, "systemd does not answer, and the host is still up");
  }
  if (ctx.try_start(check)) ctx.emit(action::CheckShutdown{});
}

}  // namespace lastcall::core
