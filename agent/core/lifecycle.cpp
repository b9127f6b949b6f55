#include "lastcall/core/lifecycle.hpp"

#include "lastcall/core/drain.hpp"
#include "lastcall/core/episode.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// Half of the shortest timeout that a lifecycle hook can have.
constexpr Duration longest_retry = 15s;

/// A hook can open this long after the target state changes, as the group deregisters its targets first.
constexpr Duration longest_deregistration = 1h;

/// A call that is unanswered for a sixth of the hook's timeout is sent again, but not sooner than this.
constexpr Duration shortest_resend = 5s;

/// With a shorter timeout there is no room to send heartbeats less often under throttling.
constexpr Duration shortest_stretched_timeout = 2min;

/// The longest that a throttled completion waits for its turn at the quota.
constexpr Duration longest_release_delay = 5min;

/// So many look-ups in a row with no clear answer are worth a warning.
constexpr int lookup_failures_tolerated = 5;

constexpr std::string_view refusal_name = "lifecycle hooks";

std::set<std::string>* released_of(Facts& facts, Transition transition) {
  if (transition == Transition::terminating) return &facts.released;
  return facts.gate ? &facts.gate->released : nullptr;
}

/// A quota goes to whoever asks most often, so a host asks ever more often in the last fifth of its hook's timeout.
/// That serves a fleet roughly by deadline, with no host knowing of another.
Backoff hold_backoff(const Hold& held, Duration timeout, const Answer& answer, Instant now) {
  const double slack = std::chrono::duration<double>{held.last_beat + timeout - now} / (timeout / 5);
  Duration most = std::min(longest_retry, timeout / 3);
  if (slack > 0 && slack < 1 && answer.is(Status::unknown)) {
    most = std::max<Duration>(std::chrono::round<Duration>(most * slack * slack), 100ms);
  }
  return {held.crowded ? most : std::min<Duration>(1s, timeout / 6), most};
}

/// Why the hook no longer holds the instance, if it is known not to.
std::optional<std::string_view> end_of_hold(const Turn& turn, const LifecycleHook& hook, Instant limit) {
  if (turn.reached(limit)) return "it is past its limit";
  const GroupState& group = turn.state.group;
  const auto held = group.holds.find(hook.name);
  const bool rejected = held != group.holds.end() && held->second.call.is(Status::not_yet);
  if (rejected && hook.transition == Transition::terminating && group.current &&
      past_termination_hooks(group.member->state, turn.facts.target)) {
    return "the instance has moved on";
  }
  return std::nullopt;
}

/// Heartbeats until there is a verdict, then completes.
void hold(Turn& turn, Transition transition, std::optional<Verdict> verdict, Instant since) {
  GroupState& group = turn.state.group;
  if (!group.member) return;
  for (const LifecycleHook& hook : unreleased(turn.state, transition)) {
    const Instant limit = since + longest_deregistration + hook.global_timeout;
    if (const auto why = end_of_hold(turn, hook, limit)) {
      turn.warn("lifecycle hook {}: no longer holds this instance: {}", hook.name, *why);
      released_of(turn.facts, transition)->insert(hook.name);
      group.holds.erase(hook.name);
      continue;
    }
    turn.wake_at(limit);
    const auto [entry, fresh] = group.holds.try_emplace(hook.name);
    Hold& held = entry->second;
    if (fresh) held = {.serial = turn.next_serial(), .transition = transition, .last_beat = since};

    // A slow call may yet succeed, so it is left running. But the next one does not wait for it.
    const Duration resend = std::clamp(hook.heartbeat_timeout / 6, shortest_resend, longest_retry);
    if (held.call.busy && turn.reached(held.call.last_start + resend)) held.call.busy = false;
    if (verdict && !held.sent && !held.call.throttled()) {
      held.call.busy = false;
      held.call.not_before = Instant::min();
    }
    if (turn.begin(held.call, turn.now.mono)) {
      held.sent = verdict;
      turn.act(action::SignalHook{held.serial, group.member->group, hook.name, verdict});
    }
    if (held.call.busy) turn.wake_at(held.call.last_start + resend);
  }
}

std::optional<Verdict> termination_verdict(Turn& turn) {
  if (!find_notice(turn.facts, Kind::scale_in)) return Verdict::proceed;  // it never served: nothing to drain
  if (!wait_for_drain(turn)) return std::nullopt;
  const bool failed = turn.facts.episode->outcome == Outcome::incomplete;
  return failed && !turn.settings.cautious ? turn.settings.on_failure : Verdict::proceed;
}

void on_heartbeat(Turn& turn, const std::string& name, Hold& held, Duration timeout) {
  const Duration pace = timeout / 3;
  turn.say(held.confirmed ? Level::debug : Level::info, "lifecycle hook {}: held, with a heartbeat every {}", name,
           roughly(pace));
  held.confirmed = true;
  held.last_beat = held.call.last_start;
  // Where the quota is short, each host takes as little of it as it safely can.
  held.next_beat = held.last_beat + (held.crowded ? turn.between(timeout * 17 / 20, timeout * 9 / 10)
                                                  : turn.between(pace * 4 / 5, pace));
  held.call.not_before = held.next_beat;
}

}  // namespace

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

void drop_holds(Turn& turn, Transition transition) {
  std::erase_if(turn.state.group.holds, [&](const auto& entry) { return entry.second.transition == transition; });
}

void follow_hook_limit(Turn& turn, Notice& scale_in) {
  const auto& hooks = turn.state.group.hooks;
  if (!hooks || scale_in.deadline_lapsed) return;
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

std::optional<std::string> lifecycle_refusal(const State& state) {
  const GroupState& group = state.group;
  if (state.settings.lifecycle_hooks.empty() || !in_group(state)) return std::nullopt;
  const Attempt* refused = nullptr;
  for (const Attempt* lookup : {&group.hook_list.attempt, &group.instance.attempt}) {
    if (lookup->is(Status::failed) || (!group.hooks && lookup->failures >= lookup_failures_tolerated)) refused = lookup;
  }
  for (const auto& [name, held] : group.holds) {
    if (held.call.is(Status::failed)) refused = &held.call;
  }
  if (!refused) return std::nullopt;
  return fmt::format("{}. If this host needs no lifecycle hook, set autoscaling.lifecycle_hooks = []",
                     refused->failure->reason);
}

void note_lifecycle_refusal(Turn& turn) {
  if (!turn.facts.episode) return;
  auto& problems = turn.facts.episode->problems;
  if (auto refusal = lifecycle_refusal(turn.state)) {
    note(problems, {std::string{refusal_name}, std::move(*refusal), Effect::noted});
  } else if (turn.state.group.hooks) {
    forget(problems, refusal_name);
  }
}

void on(Turn& turn, const event::HookAnswered& answered) {
  GroupState& group = turn.state.group;
  const auto entry = std::ranges::find(group.holds, answered.hold, [](const auto& held) { return held.second.serial; });
  if (entry == group.holds.end()) return;
  auto& [name, held] = *entry;
  if (answered.verdict && answered.result) {
    const bool proceed = *answered.verdict == Verdict::proceed;
    turn.info("lifecycle hook {}: released with {}", name, proceed ? "CONTINUE" : "ABANDON");
    if (auto* released = released_of(turn.facts, held.transition)) released->insert(name);
    group.holds.erase(entry);
    return;
  }
  if (answered.verdict != held.sent) return;

  const std::vector<LifecycleHook> hooks = unreleased(turn.state, held.transition);
  const auto hook = std::ranges::find(hooks, name, &LifecycleHook::name);
  const Duration timeout = hook == hooks.end() ? 3 * longest_retry : hook->heartbeat_timeout;
  // AWS gives the same answer for a hook that is not open yet and for one that has closed. The state tells which.
  const bool not_open = failed_as(answered.result, Cause::absent);
  const Answer answer = not_open ? Answer::not_yet(answered.result.error().message) : Answer{answered.result};
  held.crowded |= answer.throttled && !held.sent && held.call.throttled() && timeout >= shortest_stretched_timeout;

  if (turn.settle(held.call, answer, hold_backoff(held, timeout, answer, turn.now.mono))) {
    if (not_open) {
      turn.info("lifecycle hook {}: not open yet, or no longer; trying again", name);
    } else {
      turn.warn("lifecycle hook {}: {}; trying again", name, answer.reason);
    }
  }
  // A launch hook that cannot be signalled times out by itself, which only the state shows.
  group.instance.stale |= not_open || (held.transition == Transition::launching && answer.is(Status::failed));
  // A fleet's drains end together. A release that finds the quota spent takes the turn of the next heartbeat.
  if (answer.throttled && held.crowded) {
    held.call.not_before =
        std::max(held.call.not_before, std::min(held.next_beat, turn.now.mono + longest_release_delay));
  }
  if (answered.result) on_heartbeat(turn, name, held, timeout);
}

void advance_lifecycle(Turn& turn) {
  const Facts& facts = turn.facts;
  if (terminating(facts)) {
    hold(turn, Transition::terminating, termination_verdict(turn), facts.target_since.value_or(turn.now).mono);
  } else if (facts.gate && entering(turn.state)) {
    hold(turn, Transition::launching, facts.gate->verdict, facts.gate->began.mono);
  } else {
    drop_holds(turn, Transition::launching);
  }
}

}  // namespace lastcall::core
