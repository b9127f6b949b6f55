#include "lastcall/core/active_notices.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/notices.hpp"

// Scale-in notices, which follow the target lifecycle state.
namespace lastcall::core {
namespace {

/// Sets the deadline to what our lifecycle hooks allow, once they are known.
void follow_hook_limit(StepContext& ctx, Notice& scale_in) {
  const auto& hooks = ctx.state.group.hooks;
  if (!hooks || scale_in.deadline_dropped) return;
  std::optional<Duration> limit;
  for (const LifecycleHook& hook : *hooks) {
    if (hook.transition != Transition::terminating) continue;
    limit = std::min(limit.value_or(ctx.settings.scale_in_timeout), hook.global_timeout);
  }
  if (!limit) {
    scale_in.deadline.reset();
  } else if (const Timestamp at = scale_in.seen + *limit; !scale_in.deadline || scale_in.deadline->at.wall != at.wall) {
    scale_in.deadline = {at, ctx.now, true};
  }
}

void begin_scale_in(StepContext& ctx, TargetState target) {
  if (Notice* active = find_notice(ctx.persistent, NoticeKind::scale_in)) {
    if (target == TargetState::terminated) active->deadline_dropped = false;
    active->detail = name(target);
    return;
  }
  Notice notice{.kind = NoticeKind::scale_in,
                .id = new_notice_id(ctx, NoticeKind::scale_in),
                .detail = std::string{name(target)},
                .seen = ctx.now};
  follow_hook_limit(ctx, notice);
  activate_notice(ctx, std::move(notice));
}

}  // namespace

void on(StepContext& ctx, const event::TargetPolled& polled) {
  const bool first_answer = ctx.state.answered_sources.insert(NoticeKind::scale_in).second;
  const bool repeated = std::exchange(ctx.state.last_target, polled.state) == polled.state;
  PersistentState& persistent = ctx.persistent;
  const bool left_pool = in_warm_pool(persistent.target) && !persistent.target_since;
  if (!polled.state || (*polled.state == persistent.target && !left_pool)) return;
  // A termination is almost never cancelled, so it takes two replies in a row to undo its drain. After a
  // restart of the agent, the first reply is enough.
  if (persistent.target == TargetState::terminated && !repeated && !first_answer) return;

  const TargetState target = persistent.target = *polled.state;
  persistent.target_since = ctx.now;
  persistent.released.clear();
  forget_held_hooks(ctx, Transition::terminating);
  if (!first_answer) invalidate_lookups(ctx);  // for the first answer, the look-up at start-up is enough

  persistent.was_in_service |= target == TargetState::in_service;
  if (target == TargetState::terminated || (persistent.was_in_service && in_warm_pool(target))) {
    begin_scale_in(ctx, target);
  } else if (!in_warm_pool(target)) {
    end_kind(ctx, NoticeKind::scale_in, fmt::format("the target state is now {}", target));
  }
}

void mark_warm_pool_left(PersistentState& persistent) {
  if (in_warm_pool(persistent.target)) persistent.target_since.reset();
}

void advance_scale_in(StepContext& ctx) {
  if (Notice* scale_in = find_notice(ctx.persistent, NoticeKind::scale_in)) follow_hook_limit(ctx, *scale_in);
}

}  // namespace lastcall::core
