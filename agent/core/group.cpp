#include "lastcall/core/group.hpp"

#include <fnmatch.h>

#include "lastcall/core/gate.hpp"
#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/resume.hpp"

namespace lastcall::core {
namespace {

// A new instance's role, permissions and group membership take a while to become visible, with no signal when they do.
// So after a boot or a change of target state, a look-up is repeated while its answer does not fit the target state.

/// The pauses start from these, after a failure and after an answer that does not fit.
constexpr Duration first_failure_pause = 500ms;
constexpr Duration first_repeat_pause = 1s;
/// Soon enough for the shortest timeout that a lifecycle hook can have, 30 s.
constexpr Duration early_pause = 15s;
constexpr Duration early_period = 2min;
/// From then until `launch.timeout`.
constexpr Duration late_pause = 1min;
/// After that, only a call that got no clear answer is repeated.
constexpr Duration outage_pause = 5min;

/// Auto Scaling can leave an instance out for a few seconds. Where a group is expected, it takes this many replies in
/// a row, over this long, to show that there is none.
constexpr int empty_replies_to_confirm = 3;
constexpr Duration empty_period_to_confirm = 10s;

bool has_no_group(const State& state) {
  const EmptyReplies& empty = state.group.empty_replies;
  if (!in_group(state)) return empty.count > 0;
  return empty.count >= empty_replies_to_confirm && empty.last - empty.first >= empty_period_to_confirm;
}

/// Whether a launch hook was being held, by this process or an earlier one, and may still need heartbeats.
bool launch_pending(const PersistentState& persistent) { return persistent.gate && persistent.gate->released.empty(); }

Instant search_began(const State& state) {
  const PersistentState& persistent = state.persistent;
  const Instant start = launch_pending(persistent) ? state.started : persistent.first_start->mono;
  return persistent.target_since ? std::max(start, persistent.target_since->mono) : start;
}

Instant search_end(const StepContext& ctx) {
  const Settings& settings = ctx.settings;
  const Duration timeout = terminating(ctx.persistent) ? settings.scale_in_timeout : settings.launch_timeout;
  return search_began(ctx.state) + std::max(early_period, timeout);
}

void record_lookup(StepContext& ctx, Lookup& lookup, const Answer& answer) {
  Duration max_pause = ctx.reached(search_began(ctx.state) + early_period) ? late_pause : early_pause;
  if (answer.is(Status::unknown)) {
    lookup.stale = true;
    if (ctx.reached(search_end(ctx))) max_pause = outage_pause;
    if (terminating(ctx.persistent) || launch_pending(ctx.persistent)) max_pause = early_pause;
  }
  if (ctx.record_result(lookup.retry, answer, {first_failure_pause, max_pause}) &&
      !ctx.settings.lifecycle_hooks.empty())
    ctx.warn("cannot look up lifecycle hooks: {}", answer.reason);
  if (!answer.is(Status::done) || lookup.stale) return;
  const Duration pause = Backoff{first_repeat_pause, max_pause}.pause(lookup.answers++);
  lookup.retry.not_before = ctx.now.mono + ctx.random_between(pause * 3 / 4, pause);  // with jitter
}

/// Whether the latest answer about the instance contradicts the target state, and so should change soon.
bool instance_needs_check(const State& state) {
  const GroupState& group = state.group;
  if (!in_group(state)) return false;
  if (group.instance.retry.is(Status::failed) || group.empty_replies.count > 0) return true;
  if (!group.member || gate_is_holding(state)) return false;
  return state.persistent.target == TargetState::in_service && group.member->state != LifecycleState::in_service;
}

/// A resume puts the instance back in its load balancers only once it is in service.
bool traffic_waits_for_service(const State& state) {
  const TargetState target = state.persistent.target;
  return state.persistent.resume && !resume_blocks_launch(state) && !gate_is_holding(state) && !in_service(state) &&
         (target == TargetState::none || target == TargetState::in_service);
}

bool begin_lookup(StepContext& ctx, Lookup& lookup, bool needs_check) {
  if (!(lookup.stale || needs_check) || !ctx.try_start(lookup.retry)) return false;
  lookup.stale = false;
  return true;
}

void update_service_history(StepContext& ctx) {
  PersistentState& persistent = ctx.persistent;
  ServiceHistory& history = persistent.service_history;
  const auto& member = ctx.state.group.member;
  if (member && member->state == LifecycleState::in_service) history = ServiceHistory::entered;
  if (history == ServiceHistory::entered || terminating(persistent)) return;

  // Once the look-ups have stopped, the instance can enter service without the agent seeing it.
  if (persistent.target == TargetState::in_service && !gate_is_holding(ctx.state) && ctx.reached(search_end(ctx))) {
    history = ServiceHistory::unknown;
  } else if (is_launching(ctx.state) || (in_warm_pool(persistent.target) && !persistent.was_in_service)) {
    history = ServiceHistory::never;
  }
  if (history == ServiceHistory::never) ctx.wake_at(search_end(ctx));
}

}  // namespace

bool aws_drains_under(std::string_view hook) {
  return hook == "ecs-managed-draining-termination-hook" || hook == "Terminate-LC-Hook";
}

bool belongs_to_aws(std::string_view hook) {
  return aws_drains_under(hook) || hook == "Launch-LC-Hook" || hook.starts_with("CodeDeploy-managed-");
}

void keep_only_hooks_to_complete(StepContext& ctx) {
  GroupState& group = ctx.state.group;
  if (!group.hooks) return;
  std::erase_if(*group.hooks, [&](const LifecycleHook& hook) {
    if (group.held_hooks.contains(hook.name)) return false;  // nothing else would complete it
    // An agent that only observes leaves a hook with another name to the handler that it was made for.
    const bool adopted = !hook.name.starts_with("lastcall");
    return !is_ours(ctx.settings.lifecycle_hooks, hook.name) || (ctx.settings.observe_only && adopted);
  });
}

bool is_ours(const std::vector<std::string>& patterns, const std::string& hook) {
  return !belongs_to_aws(hook) && std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), hook.c_str(), 0) == 0;
  });
}

bool in_group(const State& state) {
  const TargetState target = state.persistent.target;
  return target != TargetState::detached && (target != TargetState::none || state.group.member);
}

Result<std::optional<std::string>> group_name(const State& state) {
  const GroupState& group = state.group;
  if (group.member) return std::optional{group.member->group};
  if (has_no_group(state)) return std::nullopt;
  const std::optional<Answer>& failure = group.instance.retry.failure;
  if (!failure) return fail(Cause::transient, "Auto Scaling has not listed this instance");
  return Failure{failure->is(Status::failed) ? Cause::denied
                 : failure->throttled        ? Cause::throttled
                                             : Cause::transient,
                 failure->reason};
}

bool terminating(const PersistentState& persistent) {
  return find_notice(persistent, NoticeKind::scale_in) || persistent.target == TargetState::warmed_terminated;
}

bool is_launching(const State& state) {
  if (!state.group.member || terminating(state.persistent)) return false;
  const LifecycleState current = state.group.member->state;
  // For a host that has been in service, Warmed:Pending is a scale-in to the warm pool.
  return entering_service(current) || (entering_warm_pool(current) && !state.persistent.was_in_service);
}

bool in_service(const State& state) {
  const TargetState target = state.persistent.target;
  if (target != TargetState::none && target != TargetState::in_service) return false;
  const GroupState& group = state.group;
  if (group.instance.retry.is(Status::failed)) return true;  // with the API denied, only the target state is known
  return group.current && (!group.member || group.member->state == LifecycleState::in_service);
}

void invalidate_lookups(StepContext& ctx) {
  GroupState& group = ctx.state.group;
  const auto invalidate = [](Lookup& lookup) {
    lookup.retry.skip_backoff();
    lookup.retry.failures = lookup.answers = 0;
    lookup.stale = true;
  };
  group.current = false;
  if (!group.member) group.empty_replies = {};
  // A terminating instance cannot have changed group. Skipping the call saves quota when a fleet scales in.
  if (!group.member || ctx.persistent.target != TargetState::terminated) invalidate(group.instance);
  invalidate(group.hook_list);
}

void on(StepContext& ctx, const event::InstanceDescribed& described) {
  GroupState& group = ctx.state.group;
  const bool outdated = group.instance.stale;  // something changed while the call was in flight
  record_lookup(ctx, group.instance, without_value(described.result));
  if (!described.result) return;

  const std::optional<Membership>& member = *described.result;
  const bool had_no_group = has_no_group(ctx.state);
  if (member) {
    group.empty_replies = {};
  } else {
    if (group.empty_replies.count++ == 0) group.empty_replies.first = ctx.now.mono;
    group.empty_replies.last = ctx.now.mono;
  }
  if (!member && group.member && !has_no_group(ctx.state)) return;
  if (!had_no_group && has_no_group(ctx.state))
    ctx.info("this instance is in no Auto Scaling group, so there is no lifecycle hook to hold");
  if (member && (!group.member || group.member->group != member->group)) {
    group.hook_list.stale = true;
    group.hook_list.retry.skip_backoff();
  }
  if (!member && !terminating(ctx.persistent)) group.hooks.reset();
  group.member = member;
  group.current = !outdated;
}

void on(StepContext& ctx, const event::GroupNeeded& /*needed*/) {
  Lookup& lookup = ctx.state.group.instance;
  if (lookup.retry.in_flight) return;
  lookup.stale = true;
  lookup.retry.skip_backoff();
}

void on(StepContext& ctx, const event::HooksDescribed& described) {
  GroupState& group = ctx.state.group;
  record_lookup(ctx, group.hook_list, without_value(described.result));
  if (!described.result) return;
  const bool first = !group.hooks;
  group.hooks = *described.result;
  group.aws_drains =
      std::ranges::any_of(*group.hooks, [](const LifecycleHook& hook) { return aws_drains_under(hook.name); });
  keep_only_hooks_to_complete(ctx);
  const std::string name = group.member ? group.member->group : "";
  if (std::ranges::count(*group.hooks, Transition::terminating, &LifecycleHook::transition) == 0) {
    if (ctx.settings.observe_only || (!first && !terminating(ctx.persistent))) return;
    ctx.warn(
        "group {} has no lifecycle hook of ours for termination, so a scale-in does not wait for the drain; "
        "add one whose name matches autoscaling.lifecycle_hooks",
        name);
  } else if (first) {
    for (const LifecycleHook& hook : *group.hooks) ctx.info("group {} has our lifecycle hook {}", name, hook.name);
  }
}

void advance_group(StepContext& ctx) {
  const State& state = ctx.state;
  GroupState& group = ctx.state.group;
  update_service_history(ctx);
  const bool wants_hooks = !ctx.settings.lifecycle_hooks.empty();
  const bool searching = wants_hooks && !ctx.reached(search_end(ctx));
  if (begin_lookup(ctx, group.instance, (searching && instance_needs_check(state)) || traffic_waits_for_service(state)))
    ctx.emit(action::DescribeInstance{});

  // Under throttling, leave the quota to heartbeats: the hooks are already known.
  if (std::ranges::any_of(group.held_hooks, [](const auto& entry) { return entry.second.throttled; }))
    group.hook_list.stale = false;
  if (!wants_hooks || !group.member) return;
  if (begin_lookup(ctx, group.hook_list, searching && group.hook_list.retry.is(Status::failed)))
    ctx.emit(action::DescribeHooks{group.member->group});
}

}  // namespace lastcall::core
