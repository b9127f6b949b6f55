#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

// Spot interruption notices.
namespace lastcall::core {
namespace {

/// If an interruption fails, its notice stays in the metadata. This long after its time, the host is taken to be
/// staying.
constexpr Duration spot_expiry = 10min;

/// EC2 gives two minutes. A time much further ahead is wrong, so it sets no deadline.
constexpr Duration spot_horizon = 10min + clock_tolerance;

/// A notice with no deadline ends after this long of 404s.
constexpr Duration undated_timeout = 1min;

/// After the time of a stop, this long of 404s shows that the instance has been stopped and started.
constexpr Duration return_timeout = 2s;

/// A new time that appears this long after the deadline is a new interruption.
constexpr Duration new_interruption_after = 1min;

bool plausible(const StepContext& ctx, Timestamp time) { return time.mono <= ctx.now.mono + spot_horizon; }

void set_spot_time(StepContext& ctx, Notice& notice, Timestamp time) {
  notice.id = "spot/" + to_text(time.wall);
  notice.deadline = {time, notice.deadline ? notice.deadline->learned : ctx.now, true};
  notice.expires = time + spot_expiry;
}

/// The instance now runs on another host, so the Spot and rebalance notices for the old one end.
void end_notices_after_stop(StepContext& ctx) {
  const Notice* spot = find_notice(ctx.persistent, NoticeKind::spot);
  if (!spot || spot->detail == "terminate") return;
  end_notices(ctx, "the instance is running again", Ending::final, [](const Notice& notice) {
    return notice.kind == NoticeKind::spot || notice.kind == NoticeKind::rebalance;
  });
  ctx.persistent.rebalance_ended = false;
}

void on_empty_path(StepContext& ctx) {
  SpotState& path = ctx.state.spot;
  path.warning.reset();
  if (!path.empty_since) path.empty_since = ctx.now.mono;
  const Notice* active = find_notice(ctx.persistent, NoticeKind::spot);
  if (!active) return;
  if (seen_in_earlier_boot(ctx, *active) && active->detail != "terminate") return end_notices_after_stop(ctx);
  if (!active->deadline) {
    if (ctx.reached(*path.empty_since + undated_timeout)) end_kind(ctx, NoticeKind::spot, "it has been withdrawn");
  } else if (ctx.reached(active->deadline->at.mono) && ctx.reached(*path.empty_since + return_timeout)) {
    end_notices_after_stop(ctx);
  }
}

void begin_spot(StepContext& ctx, const Interruption& polled_notice) {
  const Timestamp time = ctx.now.at(polled_notice.time);
  Notice notice{.kind = NoticeKind::spot, .id = "spot/" + to_text(time.wall), .detail = polled_notice.action};
  std::optional<std::string>& warning = ctx.state.spot.warning;
  if (has_ended(ctx.persistent, notice.id)) return;
  if (ctx.reached(time.mono + spot_expiry)) {
    const bool is_new = !warning;
    warning = fmt::format("a Spot notice for {} was first seen over {} after its time, so it drains nothing",
                          to_text(time.wall), to_text(spot_expiry));
    if (is_new) ctx.warn("{}", *warning);
    return;
  }
  warning.reset();
  if (plausible(ctx, time)) {
    set_spot_time(ctx, notice, time);
  } else {
    ctx.warn("a Spot notice's time, {}, is too far ahead to be right, so it sets no deadline", to_text(time.wall));
  }
  activate_notice(ctx, std::move(notice));
}

}  // namespace

void on(StepContext& ctx, const event::WokeFromHibernation& /*woke*/) {
  end_notices_after_stop(ctx);
  mark_warm_pool_left(ctx.persistent);
  invalidate_lookups(ctx);
}

void on(StepContext& ctx, const event::SpotPolled& polled) {
  ctx.state.answered_sources.insert(NoticeKind::spot);
  Notice* active = find_notice(ctx.persistent, NoticeKind::spot);
  // An expired notice can stay in the metadata. It must not keep a later one with no deadline active.
  const bool expired = polled.notice && ctx.reached(ctx.now.at(polled.notice->time).mono + spot_expiry);
  if (!polled.notice || (expired && active && !active->deadline)) return on_empty_path(ctx);
  const std::optional<WallTime> last_time = std::exchange(ctx.state.spot.last_time, polled.notice->time);
  ctx.state.spot.empty_since.reset();
  if (!active) return begin_spot(ctx, *polled.notice);

  // A time that has passed or is far ahead means a bad reply or a bad clock, so it changes nothing.
  const Timestamp time = ctx.now.at(polled.notice->time);
  if (ctx.reached(time.mono) || !plausible(ctx, time)) return;
  active->detail = polled.notice->action;
  if (!active->deadline) return set_spot_time(ctx, *active, time);

  const Timestamp known = active->deadline->at;
  // A deadline never moves later again, so it takes two replies to move it much earlier.
  const bool repeated = last_time && std::chrono::abs(*last_time - time.wall) <= clock_tolerance;
  if (time.wall < known.wall - clock_tolerance && !repeated) return;
  if (time.wall > known.wall && ctx.reached(known.mono + new_interruption_after)) {
    end_kind(ctx, NoticeKind::spot, "EC2 has given a new time");
    begin_spot(ctx, *polled.notice);
  } else if (time.wall < known.wall ||
             (time.wall == known.wall && std::chrono::abs(time.mono - known.mono) > clock_tolerance)) {
    // The time is approximate and can vary. The deadline only moves earlier, or follows a corrected clock.
    set_spot_time(ctx, *active, time);
  }
}

void advance_spot(StepContext& ctx) {
  Notice* spot = find_notice(ctx.persistent, NoticeKind::spot);
  if (!spot || !spot->deadline) return;
  if (!plausible(ctx, spot->deadline->at)) {  // it came from the state file
    spot->deadline.reset();
    spot->expires.reset();
  } else if (seen_in_earlier_boot(ctx, *spot) && spot->deadline->at.mono <= ctx.state.started) {
    end_notices_after_stop(ctx);
  }
}

}  // namespace lastcall::core
