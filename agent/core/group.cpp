#include "lastcall/core/group.hpp"

#include <fnmatch.h>

#include "lastcall/core/episode.hpp"
#include "lastcall/core/gate.hpp"
#include "lastcall/core/resume.hpp"

namespace lastcall::core {
namespace {

// A new instance's role, permissions and place in its group take a while to be seen, and AWS says nothing when they
// are. So after a boot or a change of target state, an answer that does not fit the target state is asked for again.

/// Soon enough for the shortest timeout that a lifecycle hook can have, 30 s.
constexpr Duration early_pause = 15s;
constexpr Duration early_period = 2min;
/// From then until `launch.timeout`.
constexpr Duration late_pause = 1min;
/// After that, only a call that got no clear answer is repeated.
constexpr Duration outage_pause = 5min;

/// A known group is forgotten only after so many replies in a row that do not list the instance.
constexpr int empty_replies_believed = 3;

Instant search_began(const Facts& facts) {
  return std::max(facts.first_start->mono, facts.target_since.value_or(*facts.first_start).mono);
}

Instant search_end(const Turn& turn) {
  const Settings& settings = turn.settings;
  const Duration timeout = terminating(turn.facts) ? settings.scale_in_timeout : settings.launch_timeout;
  return search_began(turn.facts) + std::max(early_period, timeout);
}

void settle_lookup(Turn& turn, Lookup& lookup, const Answer& answer) {
  Duration most = turn.reached(search_began(turn.facts) + early_period) ? late_pause : early_pause;
  if (answer.is(Status::unknown)) {
    lookup.stale = true;
    if (turn.reached(search_end(turn))) most = outage_pause;
    if (terminating(turn.facts)) most = early_pause;
  }
  if (turn.settle(lookup.attempt, answer, {500ms, most}) && !turn.settings.lifecycle_hooks.empty())
    turn.warn("cannot look up lifecycle hooks: {}", answer.reason);
  if (!answer.is(Status::done) || lookup.stale) return;
  const Duration pause = Backoff{1s, most}.pause(lookup.answers++);
  lookup.attempt.not_before = turn.now.mono + turn.between(pause * 3 / 4, pause);
}

/// Whether the latest answer about the instance cannot be the lasting one, given the target state.
bool instance_in_doubt(const State& state) {
  const GroupState& group = state.group;
  if (!in_group(state)) return false;
  if (group.instance.attempt.is(Status::failed) || group.empty_replies > 0) return true;
  if (!group.member || gating(state)) return false;
  const LifecycleState now = group.member->state;
  return state.facts.target == TargetState::in_service && now != LifecycleState::in_service;
}

/// A resume puts the instance back in its load balancers only once it is in service.
bool traffic_waits_for_service(const State& state) {
  const TargetState target = state.facts.target;
  return state.facts.resume && !resume_holds_launch(state) && !gating(state) && !in_service(state) &&
         (target == TargetState::none || target == TargetState::in_service);
}

bool begin_lookup(Turn& turn, Lookup& lookup, bool in_doubt) {
  if (!(lookup.stale || in_doubt) || !turn.begin(lookup.attempt)) return false;
  lookup.stale = false;
  return true;
}

void note_service(Turn& turn) {
  Facts& facts = turn.facts;
  const auto& member = turn.state.group.member;
  const bool waiting = entering(turn.state) || (in_warm_pool(facts.target) && !facts.served);
  if (member && member->state == LifecycleState::in_service) {
    facts.service = Service::entered;
  } else if (facts.service != Service::entered && !terminating(facts)) {
    // Once the search has ended, the instance can enter service unseen.
    const bool watched =
        facts.target != TargetState::in_service || gating(turn.state) || !turn.reached(search_end(turn));
    if (waiting || !watched) facts.service = watched ? Service::never : Service::unknown;
  }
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

bool in_group(const State& state) {
  const TargetState target = state.facts.target;
  return target != TargetState::detached && (target != TargetState::none || state.group.member);
}

bool terminating(const Facts& facts) {
  return find_notice(facts, Kind::scale_in) || facts.target == TargetState::warmed_terminated;
}

bool entering(const State& state) {
  if (!state.group.member || terminating(state.facts)) return false;
  const LifecycleState now = state.group.member->state;
  // For a host that has served, Warmed:Pending is the way out, which the termination hook holds.
  return entering_service(now) || (entering_warm_pool(now) && !state.facts.served);
}

bool in_service(const State& state) {
  const TargetState target = state.facts.target;
  if (target != TargetState::none && target != TargetState::in_service) return false;
  const GroupState& group = state.group;
  if (group.instance.attempt.is(Status::failed)) return true;  // the target state is all there is to go by
  return group.current && (!group.member || group.member->state == LifecycleState::in_service);
}

void look_up_afresh(Turn& turn) {
  GroupState& group = turn.state.group;
  const auto afresh = [](Lookup& lookup) {
    lookup.attempt.not_before = Instant::min();
    lookup.attempt.failures = lookup.answers = 0;
    lookup.stale = true;
  };
  group.current = false;
  // On the way out, the group is the one already known. A fleet that leaves at once has calls to save.
  if (!group.member || turn.facts.target != TargetState::terminated) afresh(group.instance);
  afresh(group.hook_list);
}

void on(Turn& turn, const event::InstanceDescribed& described) {
  GroupState& group = turn.state.group;
  const bool outdated = group.instance.stale;  // something changed while the call was under way
  settle_lookup(turn, group.instance, without_value(described.result));
  if (!described.result) return;

  const std::optional<Membership>& member = *described.result;
  group.empty_replies = member ? 0 : group.empty_replies + 1;
  if (!member && group.member && in_group(turn.state) && group.empty_replies < empty_replies_believed) return;
  if (!member && group.empty_replies == (in_group(turn.state) ? empty_replies_believed : 1))
    turn.info("this instance is in no Auto Scaling group, so there is no lifecycle hook to hold");
  if (member && (!group.member || group.member->group != member->group)) {
    group.hook_list.stale = true;
    group.hook_list.attempt.not_before = Instant::min();
  }
  if (!member && !terminating(turn.facts)) group.hooks.reset();
  group.member = member;
  group.current = !outdated;
}

void on(Turn& turn, const event::HooksDescribed& described) {
  GroupState& group = turn.state.group;
  settle_lookup(turn, group.hook_list, without_value(described.result));
  if (!described.result) return;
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

void advance_group(Turn& turn) {
  const State& state = turn.state;
  GroupState& group = turn.state.group;
  note_service(turn);
  const bool wants_hooks = !turn.settings.lifecycle_hooks.empty();
  const bool searching = wants_hooks && !turn.reached(search_end(turn));
  if (begin_lookup(turn, group.instance, (searching && instance_in_doubt(state)) || traffic_waits_for_service(state)))
    turn.act(action::DescribeInstance{});

  // Where the quota is short, heartbeats need it more than a second look at hooks that are already known.
  if (std::ranges::any_of(group.holds, [](const auto& entry) { return entry.second.crowded; }))
    group.hook_list.stale = false;
  if (!wants_hooks || !group.member) return;
  if (begin_lookup(turn, group.hook_list, searching && group.hook_list.attempt.is(Status::failed)))
    turn.act(action::DescribeHooks{group.member->group});
}

}  // namespace lastcall::core
