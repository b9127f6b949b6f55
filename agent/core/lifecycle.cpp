#include "lastcall/core/lifecycle.hpp"

#include <fnmatch.h>

#include "lastcall/core/drain.hpp"
#include "lastcall/core/episode.hpp"

namespace lastcall::core {
namespace {

constexpr Duration longest_retry = 15s;

/// A hook can open this long after the target state changes, as load balancers let go first.
constexpr Duration longest_deregistration = 1h;

std::set<std::string>* released_of(Facts& facts, Transition transition) {
  if (transition == Transition::terminating) return &facts.released;
  return facts.gate ? &facts.gate->released : nullptr;
}

bool terminating(const Facts& facts) {
  return find_notice(facts, Kind::scale_in) || facts.target == "Warmed:Terminated";
}

/// Whether the instance has moved on from where hooks of this transition hold it.
bool moved_on(const State& state, Transition transition) {
  if (!state.group.member) return true;
  const std::string& now = state.group.member->state;
  if (transition == Transition::launching) return !now.ends_with("Pending") && !now.ends_with("Pending:Wait");
  return now == state.facts.target || now.ends_with("Terminated") || now.ends_with("Terminating:Proceed") ||
         now.ends_with(":Retained") || (now == "Warmed:Pending:Proceed" && state.facts.target != "Terminated");
}

void settle_look_up(Turn& turn, Attempt& attempt, const Result<>& result) {
  // Past its first minutes, a host that is not leaving can afford to ask seldom.
  const bool urgent = terminating(turn.facts) || attempt.failures < 40;
  if (turn.settle(attempt, result, {500ms, urgent ? longest_retry : 5min})) {
    turn.warn("cannot look up lifecycle hooks: {}", result.error().message);
  }
  if (attempt.failed_as(Cause::denied)) attempt.not_before = Instant::max();
}

void look_up(Turn& turn) {
  GroupState& group = turn.state.group;
  // Where the quota is short, heartbeats need it more than a second look at hooks that are already known.
  if (std::ranges::any_of(group.holds, [](const auto& entry) { return entry.second.crowded; }))
    group.hooks_stale = false;
  if (group.instance_stale && turn.begin(group.describe_instance)) {
    group.instance_stale = false;
    turn.act(action::DescribeInstance{});
  }
  if (group.hooks_stale && group.member && turn.begin(group.describe_hooks)) {
    group.hooks_stale = false;
    turn.act(action::DescribeHooks{group.member->group});
  }
}

/// A quota goes to whoever asks most often, so a host asks ever more often in the last fifth of its hook's timeout.
/// That serves a fleet roughly by deadline, with no host knowing of another.
Backoff hold_backoff(const Hold& held, Duration timeout, const Result<>& result, Instant now) {
  const double slack = std::chrono::duration<double>{held.last_beat + timeout - now} / (timeout / 5);
  Duration most = std::min(longest_retry, timeout / 3);
  if (slack > 0 && slack < 1 && (failed_as(result, Cause::throttled) || failed_as(result, Cause::transient))) {
    most = std::max<Duration>(std::chrono::round<Duration>(most * slack * slack), 100ms);
  }
  return {held.crowded ? most : std::min<Duration>(1s, timeout / 6), most};
}

/// Heartbeats until there is a verdict, then completes.
void hold(Turn& turn, Transition transition, std::optional<Verdict> verdict, Instant since) {
  GroupState& group = turn.state.group;
  if (!group.member) return;
  for (const LifecycleHook& hook : unreleased(turn.state, transition)) {
    if (turn.reached(since + longest_deregistration + hook.global_timeout)) {
      turn.warn("lifecycle hook {}: past its limit, so it holds nothing any more", hook.name);
      released_of(turn.facts, transition)->insert(hook.name);
      continue;
    }
    const auto [entry, fresh] = group.holds.try_emplace(hook.name);
    Hold& held = entry->second;
    if (fresh) held = {.serial = turn.next_serial(), .transition = transition, .last_beat = since};
    if (verdict && !held.sent && !held.call.busy && !held.call.failed_as(Cause::throttled))
      held.call.not_before = Instant::min();
    if (!turn.begin(held.call)) continue;
    held.sent = verdict;
    turn.act(action::SignalHook{held.serial, group.member->group, hook.name, verdict});
  }
}

std::optional<Verdict> termination_verdict(Turn& turn) {
  if (!find_notice(turn.facts, Kind::scale_in)) return Verdict::proceed;  // it never served: nothing to drain
  if (!drain_finished(turn)) return std::nullopt;
  const bool failed = turn.facts.episode->outcome == Outcome::incomplete;
  return failed && !turn.settings.cautious ? turn.settings.on_failure : Verdict::proceed;
}

}  // namespace

bool belongs_to_aws(std::string_view hook) {
  return hook == "ecs-managed-draining-termination-hook" || hook == "Launch-LC-Hook" || hook == "Terminate-LC-Hook" ||
         hook.starts_with("CodeDeploy-managed-");
}

bool is_ours(const std::vector<std::string>& patterns, const std::string& hook) {
  return !belongs_to_aws(hook) && std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), hook.c_str(), 0) == 0;
  });
}

std::vector<LifecycleHook> unreleased(const State& state, Transition transition) {
  std::vector<LifecycleHook> hooks;
  if (!state.group.hooks) return hooks;
  const Facts& facts = state.facts;
  std::ranges::copy_if(*state.group.hooks, std::back_inserter(hooks), [&](const LifecycleHook& hook) {
    if (hook.transition != transition) return false;
    if (transition == Transition::terminating) return !facts.released.contains(hook.name);
    return !facts.gate || !facts.gate->released.contains(hook.name);
  });
  return hooks;
}

bool entering(const State& state) {
  if (!state.group.member || terminating(state.facts)) return false;
  const std::string& now = state.group.member->state;
  // For a host that has served, Warmed:Pending is the way out, which the termination hook holds.
  if (now.starts_with("Warmed:") && state.facts.served) return false;
  return !moved_on(state, Transition::launching);
}

bool in_service(const State& state) {
  const std::string& target = state.facts.target;
  if (!target.empty() && target != "InService") return false;
  const GroupState& group = state.group;
  if (group.describe_instance.failed_as(Cause::denied)) return true;  // the target state is all there is to go by
  if (group.instance_stale || group.describe_instance.busy) return false;
  return !group.member || group.member->state == "InService";
}

void look_up_afresh(Turn& turn) {
  GroupState& group = turn.state.group;
  // On the way out, the group is the one already known. A fleet that leaves at once has calls to save.
  const std::string& target = turn.facts.target;
  if (!group.member || target != "Terminated") group.instance_stale = true;
  group.hooks_stale = true;
  group.describe_instance.start_over();
  group.describe_hooks.start_over();
}

void drop_holds(Turn& turn, Transition transition) {
  std::erase_if(turn.state.group.holds, [&](const auto& entry) { return entry.second.transition == transition; });
}

void follow_hook_limit(Turn& turn, Notice& scale_in) {
  const auto& hooks = turn.state.group.hooks;
  if (!hooks) return;
  std::optional<Duration> limit;
  for (const LifecycleHook& hook : *hooks) {
    if (hook.transition != Transition::terminating) continue;
    limit = std::min(limit.value_or(turn.settings.scale_in_timeout), hook.global_timeout);
  }
  if (!limit) {
    scale_in.deadline.reset();
  } else if (const Moment at = scale_in.seen + *limit; !scale_in.deadline || scale_in.deadline->at.wall != at.wall) {
    scale_in.deadline = {at, turn.now, true};
  }
}

void on(Turn& turn, const event::InstanceDescribed& described) {
  GroupState& group = turn.state.group;
  settle_look_up(turn, group.describe_instance, without_value(described.result));
  if (!described.result) {
    group.instance_stale = true;
    return;
  }
  const std::optional<Membership>& member = *described.result;
  if (!group.described && !member)
    turn.info("this instance is in no Auto Scaling group, so there is no lifecycle hook to hold");
  if (member && (!group.member || group.member->group != member->group)) group.hooks_stale = true;
  if (!member && !terminating(turn.facts)) group.hooks.emplace();
  group.member = member;
  group.described = true;

  for (const auto& [hook, held] : group.holds) {
    auto* released = released_of(turn.facts, held.transition);
    if (!released || !held.call.failed_as(Cause::absent) || !moved_on(turn.state, held.transition)) continue;
    if (released->insert(hook).second)
      turn.warn("lifecycle hook {}: no longer holds this instance, which has moved on", hook);
  }
}

void on(Turn& turn, const event::HooksDescribed& described) {
  GroupState& group = turn.state.group;
  settle_look_up(turn, group.describe_hooks, without_value(described.result));
  if (!described.result) {
    group.hooks_stale = true;
    return;
  }
  const bool first = !group.hooks;
  group.hooks = *described.result;
  std::erase_if(*group.hooks,
                [&](const LifecycleHook& hook) { return !is_ours(turn.settings.lifecycle_hooks, hook.name); });
  const std::string name = group.member ? group.member->group : "";
  if (std::ranges::count(*group.hooks, Transition::terminating, &LifecycleHook::transition) == 0) {
    if (!first && !terminating(turn.facts)) return;
    turn.warn(
        "group {} has no lifecycle hook of ours for termination, so a scale-in does not wait for the drain; "
        "add one whose name matches autoscaling.lifecycle_hooks",
        name);
  } else if (first) {
    for (const LifecycleHook& hook : *group.hooks) turn.info("group {} has our lifecycle hook {}", name, hook.name);
  }
}

void on(Turn& turn, const event::HookAnswered& answered) {
  GroupState& group = turn.state.group;
  const auto entry = std::ranges::find(group.holds, answered.hold, [](const auto& held) { return held.second.serial; });
  if (entry == group.holds.end()) return;
  auto& [name, held] = *entry;
  const bool not_yet = failed_as(answered.result, Cause::absent);
  const auto hook = std::ranges::find(*group.hooks, name, &LifecycleHook::name);
  const Duration timeout = hook == group.hooks->end() ? 3 * longest_retry : hook->heartbeat_timeout;
  const Duration pace = timeout / 3;
  const bool throttled = failed_as(answered.result, Cause::throttled);
  held.crowded |= throttled && !held.sent && held.call.failed_as(Cause::throttled) && timeout >= 2min;

  if (turn.settle(held.call, answered.result, hold_backoff(held, timeout, answered.result, turn.now.mono))) {
    if (not_yet) {
      turn.info("lifecycle hook {}: not open yet, or no longer; trying again", name);
    } else {
      turn.warn("lifecycle hook {}: {}; trying again", name, answered.result.error().message);
    }
  }
  if (not_yet) group.instance_stale = true;
  // A fleet's drains end together. A release that finds the quota spent takes the turn of the next heartbeat.
  if (throttled && held.crowded)
    held.call.not_before = std::max(held.call.not_before, std::min(held.next_beat, turn.now.mono + 5min));
  if (!answered.result) return;

  if (held.sent) {
    turn.info("lifecycle hook {}: released with {}", name, *held.sent == Verdict::proceed ? "CONTINUE" : "ABANDON");
    if (auto* released = released_of(turn.facts, held.transition)) released->insert(name);
    group.holds.erase(entry);
    return;
  }
  turn.say(held.confirmed ? Level::debug : Level::info, "lifecycle hook {}: held, with a heartbeat every {}", name,
           roughly(pace));
  held.confirmed = true;
  held.last_beat = turn.now.mono;
  // Where the quota is short, each host takes as little of it as it safely can.
  held.next_beat = turn.now.mono + (held.crowded ? turn.between(timeout * 17 / 20, timeout * 9 / 10)
                                                 : turn.between(pace * 4 / 5, pace));
  held.call.not_before = held.next_beat;
}

void advance_lifecycle(Turn& turn) {
  const Facts& facts = turn.facts;
  if (terminating(facts)) {
    hold(turn, Transition::terminating, termination_verdict(turn), facts.target_since.value_or(turn.now).mono);
  } else if (facts.gate && entering(turn.state)) {
    hold(turn, Transition::launching, facts.gate->verdict, facts.gate->began.mono);
  }
  look_up(turn);
}

}  // namespace lastcall::core
