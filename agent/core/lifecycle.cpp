#include "lastcall/core/lifecycle.hpp"

#include "lastcall/core/drain.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/heartbeat.hpp"
#include "lastcall/core/notice_summary.hpp"

namespace lastcall::core {
namespace {

/// Used if the hook was deleted while a call was in flight. It is the shortest that AWS allows.
constexpr Duration default_heartbeat_timeout = 30s;

/// A hook can open this long after the target state changes, as the group deregisters its targets first.
constexpr Duration max_deregistration = 1h;

std::set<std::string>* released_of(PersistentState& persistent, Transition transition) {
  if (transition == Transition::terminating) return &persistent.released;
  return persistent.gate ? &persistent.gate->released : nullptr;
}

/// Why the hook no longer holds the instance. None if it may still do so.
std::optional<std::string_view> reason_hook_closed(const StepContext& ctx, const LifecycleHook& hook, Instant limit) {
  if (ctx.reached(limit)) return "its global timeout has passed";
  const GroupState& group = ctx.state.group;
  const auto held = group.held_hooks.find(hook.name);
  const bool rejected = held != group.held_hooks.end() && held->second.call.is(Status::not_yet);
  if (rejected && hook.transition == Transition::terminating && group.current &&
      past_termination_hooks(group.member->state, ctx.persistent.target)) {
    return "it was completed elsewhere, or timed out";
  }
  return std::nullopt;
}

/// Sends heartbeats until there is a result, and then completes the hooks with it.
void hold_hooks(StepContext& ctx, Transition transition, std::optional<LifecycleResult> action_result, Instant since) {
  GroupState& group = ctx.state.group;
  if (!group.member) return;
  for (const LifecycleHook& hook : unreleased(ctx.state, transition)) {
    const Instant limit = since + max_deregistration + hook.global_timeout;
    if (const auto why = reason_hook_closed(ctx, hook, limit)) {
      ctx.warn("lifecycle hook {}: no longer holds this instance: {}", hook.name, *why);
      released_of(ctx.persistent, transition)->insert(hook.name);
      group.held_hooks.erase(hook.name);
      continue;
    }
    ctx.wake_at(limit);
    const auto [entry, inserted] = group.held_hooks.try_emplace(hook.name);
    HeldHook& held = entry->second;
    if (inserted) held = {.serial = ctx.next_serial(), .transition = transition, .last_heartbeat = since};

    // A slow call may still succeed, so it is not cancelled. But the next call does not wait for it.
    const Duration resend = resend_delay(hook.heartbeat_timeout);
    if (held.call.in_flight && ctx.reached(held.call.last_start + resend)) held.call.in_flight = false;
    // A completion does not wait for a heartbeat's answer or back-off, unless that heartbeat was throttled.
    if (action_result && !held.sent && !held.call.throttled()) {
      held.call.in_flight = false;
      held.call.skip_backoff();
    }
    if (ctx.try_start(held.call, ctx.now.mono)) {
      held.sent = action_result;
      ctx.emit(action::SignalHook{held.serial, group.member->group, hook.name, action_result});
    }
    if (held.call.in_flight) ctx.wake_at(held.call.last_start + resend);
  }
}

std::optional<LifecycleResult> termination_result(StepContext& ctx) {
  if (ctx.settings.observe_only) return LifecycleResult::proceed;
  if (!find_notice(ctx.persistent, NoticeKind::scale_in))
    return LifecycleResult::proceed;  // it was never in service, so there is nothing to drain
  if (!drain_wait_over(ctx)) return std::nullopt;
  const bool failed = ctx.persistent.episode->outcome == Outcome::incomplete;
  return failed && !ctx.settings.config_degraded ? ctx.settings.on_failure : LifecycleResult::proceed;
}

}  // namespace

std::vector<LifecycleHook> unreleased(const State& state, Transition transition) {
  std::vector<LifecycleHook> hooks;
  if (!state.group.hooks) return hooks;
  const PersistentState& persistent = state.persistent;
  std::ranges::copy_if(*state.group.hooks, std::back_inserter(hooks), [&](const LifecycleHook& hook) {
    if (hook.transition != transition) return false;
    if (transition == Transition::terminating) return !persistent.released.contains(hook.name);
    return !persistent.gate || !persistent.gate->released.contains(hook.name);
  });
  return hooks;
}

void forget_held_hooks(StepContext& ctx, Transition transition) {
  std::erase_if(ctx.state.group.held_hooks, [&](const auto& entry) { return entry.second.transition == transition; });
}

void on(StepContext& ctx, const event::HookAnswered& answered) {
  GroupState& group = ctx.state.group;
  const auto entry =
      std::ranges::find(group.held_hooks, answered.hold, [](const auto& held) { return held.second.serial; });
  if (entry == group.held_hooks.end()) return;
  auto& [name, held] = *entry;
  if (answered.action_result && answered.result) {
    const bool proceed = *answered.action_result == LifecycleResult::proceed;
    ctx.info("lifecycle hook {}: released with {}", name, proceed ? "CONTINUE" : "ABANDON");
    if (auto* released = released_of(ctx.persistent, held.transition)) released->insert(name);
    group.held_hooks.erase(entry);
    return;
  }
  if (answered.action_result != held.sent) return;

  const std::vector<LifecycleHook> hooks = unreleased(ctx.state, held.transition);
  const auto hook = std::ranges::find(hooks, name, &LifecycleHook::name);
  const Duration timeout = hook == hooks.end() ? default_heartbeat_timeout : hook->heartbeat_timeout;
  // AWS gives the same error for a hook that is not open yet and one that has closed. The instance's state tells which.
  const bool not_open = failed_as(answered.result, Cause::absent);
  const Answer answer = not_open ? Answer::not_yet(answered.result.error().message) : Answer{answered.result};
  const bool first_heartbeat = answered.result && !held.confirmed;

  if (schedule_next_call(ctx, held, timeout, answer)) {
    if (not_open) {
      ctx.info("lifecycle hook {}: waiting for Auto Scaling to open it", name);
    } else {
      ctx.warn("lifecycle hook {}: {}; trying again", name, answer.reason);
    }
  }
  // A launch hook that the agent may not call times out by itself, and only the instance's state shows that.
  group.instance.stale |= not_open || (held.transition == Transition::launching && answer.is(Status::failed));
  if (answered.result) {
    ctx.log(first_heartbeat ? LogLevel::info : LogLevel::debug, "lifecycle hook {}: held, with a heartbeat every {}",
            name, roughly(heartbeat_interval(timeout)));
  }
}

void advance_lifecycle(StepContext& ctx) {
  const PersistentState& persistent = ctx.persistent;
  if (terminating(persistent)) {
    hold_hooks(ctx, Transition::terminating, termination_result(ctx), persistent.target_since.value_or(ctx.now).mono);
  } else if (persistent.gate && is_launching(ctx.state)) {
    hold_hooks(ctx, Transition::launching, persistent.gate->action_result, persistent.gate->began.mono);
  } else {
    forget_held_hooks(ctx, Transition::launching);
  }
}

}  // namespace lastcall::core
