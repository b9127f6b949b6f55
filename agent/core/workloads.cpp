#include "lastcall/core/workloads.hpp"

#include "lastcall/core/items.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// How long a step with no clear answer holds up the end of the drain.
constexpr Duration step_timeout = 5min;

/// A server that has just started, or a role that has just been made, denies everything for a moment.
constexpr int denials_believed = 3;

/// A watch that has lasted this long was working, so the pause after it starts again from the shortest.
constexpr Duration healthy_watch = 10s;

/// The longest pause between lists while an item is waited for and no watch works.
constexpr Duration longest_relist = 5s;

/// With less than this left to a hard deadline, a step no longer obeys a server's Retry-After.
constexpr Duration time_for_items = 90s;

/// How long `drain` scripts wait for a look for load balancers that may not even exist.
constexpr Duration traffic_lookup_timeout = 1s;

/// How long they wait where leaving load balancers keeps failing.
constexpr Duration traffic_failure_timeout = 3s;

/// After its grace, an item needs this long to be killed and seen gone.
constexpr Duration kill_margin = 5s;

/// A drain can last for days. Calls that are only repeated get rarer as it does, from `least` to 20 times that.
Duration slowing(const Turn& turn, const Engagement& engagement, Duration least) {
  return std::clamp((turn.now.mono - engagement.requested_at) / 20, least, 20 * least);
}

Backoff step_backoff(const Turn& turn, const Engagement& engagement, const Answer& answer) {
  if (answer.is(Status::unknown)) return {250ms, 10s};
  return {1500ms, slowing(turn, engagement, 10s)};
}

void log_answer(Turn& turn, const WorkloadState& workload, const Answer& answer) {
  if (answer.reason.empty()) return;
  turn.say(answer.is(Status::nothing_to_do) ? Level::info : Level::warn, "{}: {}", workload.traits.name, answer.reason);
}

/// Over when the step has failed for so long, or so clearly, that the drain goes on without it.
bool wait_for_failing(Turn& turn, const Attempt& attempt) {
  if (attempt.is(Status::failed) && attempt.repeats >= denials_believed) return true;
  if (!attempt.failing_since) return false;
  turn.wake_at(*attempt.failing_since + step_timeout);
  return turn.reached(*attempt.failing_since + step_timeout);
}

/// Where items can no longer be seen, those that were told to stop still get their grace.
bool wait_for_graces(Turn& turn, const Engagement& engagement) {
  Instant end = Instant::min();
  for (const auto& [id, tracked] : engagement.items) {
    const auto told = tracked.leaving_since ? tracked.leaving_since : tracked.ask.first_start;
    if (told && !tracked.given_up && !tracked.ask.is(Status::not_yet) && !tracked.ask.is(Status::failed))
      end = std::max(end, *told + std::min<Duration>(tracked.item.grace, turn.settings.hook_timeout) + kill_margin);
  }
  turn.wake_at(end);
  return turn.reached(end);
}

bool all_given_up(const Engagement& engagement) {
  return std::ranges::all_of(engagement.items, [](const auto& entry) { return entry.second.given_up; });
}

bool is_prepared(const WorkloadState& workload) {
  return workload.engagement->prepared || workload.prepare.is(Status::nothing_to_do);
}

bool wait_for_workload(Turn& turn, const WorkloadState& workload) {
  if (!workload.engagement) return true;
  const Engagement& engagement = *workload.engagement;
  if (!is_prepared(workload) && !wait_for_failing(turn, workload.prepare)) return false;
  if (engagement.listed) return all_given_up(engagement);
  return wait_for_failing(turn, engagement.watch) && wait_for_graces(turn, engagement);
}

bool wait_for_load_balancer(Turn& turn, const WorkloadState& workload) {
  const Engagement& engagement = *workload.engagement;
  Instant end = Instant::max();
  if (all_given_up(engagement)) {
    if (is_prepared(workload) && engagement.listed) return true;
    end = workload.prepare.first_start.value_or(turn.facts.drain->began.mono) + traffic_lookup_timeout;
  }
  // Being throttled is a queue, not a failure.
  for (const Attempt* attempt : {&workload.prepare, &engagement.watch}) {
    if ((attempt->is(Status::unknown) && !attempt->throttled()) || attempt->is(Status::failed))
      end = std::min(end, *attempt->failing_since + traffic_failure_timeout);
  }
  turn.wake_at(end);
  return turn.reached(end);
}

void prepare(Turn& turn, WorkloadState& workload, const PrepareRequest& request, Instant latest) {
  Engagement& engagement = *workload.engagement;
  if (workload.prepare.busy || workload.undo.busy) return;
  const bool changed = engagement.request != request;
  // A new notice does not sit out the pause that an old failure earned.
  if (changed) workload.prepare.not_before = Instant::min();
  if (!turn.begin(workload.prepare, latest)) return;
  if (changed) {
    const auto& before = engagement.request;
    if (before && (request.reach > before->reach || request.enforce > before->enforce)) {
      workload.prepare = {.busy = true, .first_start = workload.prepare.first_start, .last_start = turn.now.mono};
      engagement.prepared = false;
    }
    if (before && request.reach > before->reach) engagement.recheck = false;
    engagement.request = request;
    engagement.requested_at = turn.now.mono;
  }
  turn.facts.marks.try_emplace(workload.traits.name);
  turn.act(action::Prepare{workload.id, request, engagement.recheck});
}

void watch(Turn& turn, WorkloadState& workload, bool may_have_work, const std::optional<Window>& force,
           Instant latest) {
  Attempt& attempt = workload.engagement->watch;
  // Where no watch works, one list at the cutoff keeps the outcome from naming items that have gone.
  if (force && attempt.not_before != Instant::max() && attempt.last_start < force->cutoff())
    attempt.not_before = std::min(attempt.not_before, force->cutoff());
  if (!turn.begin(attempt, latest)) return;
  workload.engagement->watch_listed.reset();
  turn.act(action::Watch{workload.id, may_have_work});
}

}  // namespace

void on(Turn& turn, const event::Remembered& remembered) {
  turn.facts.marks[turn.state[remembered.workload].traits.name] = remembered.record;
}

void on(Turn& turn, const event::ProblemSeen& seen) {
  if (!turn.facts.episode) return;
  auto& problems = turn.facts.episode->problems;
  if (std::ranges::count(problems, seen.problem) == 0) turn.warn("{}: {}", seen.problem.name, seen.problem.cause);
  note(problems, seen.problem);
}

void on(Turn& turn, const event::Prepared& prepared) {
  WorkloadState& workload = turn.state[prepared.workload];
  const Answer& answer = prepared.answer;
  if (!workload.engagement || !workload.engagement->request) {  // it answers an earlier drain
    workload.prepare = {};
    return;
  }
  Engagement& engagement = *workload.engagement;
  if (!engagement.prepared) engagement.prepare_took = turn.now.mono - workload.prepare.last_start;
  if (turn.settle(workload.prepare, answer, step_backoff(turn, engagement, answer))) log_answer(turn, workload, answer);
  if (answer.is(Status::not_yet)) engagement.prepared = engagement.recheck && !engagement.request->enforce;
  if (!answer.is(Status::done)) return;

  // What kept the change from being made may have kept the items from being seen.
  if (!engagement.prepared && engagement.watch.is(Status::nothing_to_do)) {
    engagement.watch.start_over();
    engagement.listed = false;
  } else if (!engagement.prepared && engagement.watch.failure && !engagement.listed) {
    engagement.watch.not_before = Instant::min();
  }
  engagement.prepared = engagement.recheck = true;
  const auto& interval = workload.traits.recheck_interval;
  workload.prepare.not_before = interval ? turn.now.mono + slowing(turn, engagement, *interval) : Instant::max();
}

void on(Turn& turn, const event::WatchEnded& ended) {
  WorkloadState& workload = turn.state[ended.workload];
  if (!workload.engagement) return;
  Engagement& engagement = *workload.engagement;
  const Answer& answer = ended.answer;
  const std::optional<Instant> listed_at = std::exchange(engagement.watch_listed, std::nullopt);
  const bool empty = answer.is(Status::done) || answer.is(Status::nothing_to_do);
  if (empty) engagement.items.clear();
  // The list still counts where only the watch after it failed. The items are then followed by listing them again.
  engagement.listed = empty || listed_at;

  Backoff backoff = step_backoff(turn, engagement, answer);
  if (listed_at) {
    backoff = {250ms, engagement.items.empty() ? slowing(turn, engagement, 10s) : longest_relist};
    if (turn.reached(*listed_at + healthy_watch)) engagement.watch.failures = 0;
  }
  const bool news = turn.settle(engagement.watch, answer, backoff) && (!listed_at || engagement.watch.failures == 1);
  if (news && !workload.prepare.is(answer.status)) log_answer(turn, workload, answer);
  if (answer.is(Status::done)) engagement.watch.not_before = Instant::max();
}

void engage_workloads(Turn& turn, const PrepareRequest& request, const std::optional<Window>& force) {
  const Instant latest = force ? std::max(force->quarter(), force->end - time_for_items) : Instant::max();
  for (WorkloadState& workload : turn.state.workloads) {
    const Reach needs = workload.traits.role == Role::scheduler ? Reach::cordon : Reach::drain;
    if (request.reach < needs) continue;
    if (!workload.engagement) {
      workload.engagement = Engagement{.requested_at = turn.now.mono};
      workload.prepare.start_over();
      workload.sweep_owed = false;
    }
    prepare(turn, workload, request, latest);
    if (request.reach == Reach::drain) watch(turn, workload, request.may_have_work, force, latest);
  }
}

void dismiss_workloads(Turn& turn) {
  for (WorkloadState& workload : turn.state.workloads) {
    if (std::exchange(workload.engagement, std::nullopt)) turn.act(action::Dismiss{workload.id});
  }
}

bool wait_for_traffic(Turn& turn) {
  return std::ranges::all_of(turn.state.workloads, [&](const WorkloadState& workload) {
    return workload.traits.role != Role::traffic || !workload.engagement || wait_for_load_balancer(turn, workload);
  });
}

bool wait_for_workloads(Turn& turn) {
  return turn.facts.drain->reach != Reach::drain ||
         std::ranges::all_of(turn.state.workloads,
                             [&](const WorkloadState& workload) { return wait_for_workload(turn, workload); });
}

bool has_items(const State& state) {
  return std::ranges::any_of(state.workloads, [](const WorkloadState& workload) {
    return workload.engagement && std::ranges::any_of(workload.engagement->items, [](const auto& entry) {
             return !entry.second.item.harmless && !entry.second.given_up;
           });
  });
}

std::optional<std::string> pending_step(const WorkloadState& workload) {
  if (!workload.engagement) return std::nullopt;
  const auto reason = [](const Attempt& attempt) {
    return attempt.failure ? attempt.failure->reason : "no answer yet";
  };
  const Engagement& engagement = *workload.engagement;
  if (!engagement.request || !is_prepared(workload)) return reason(workload.prepare);
  if (engagement.request->reach == Reach::drain && !engagement.listed) return reason(engagement.watch);
  return std::nullopt;
}

std::optional<std::string> reverted_change(const WorkloadState& workload) {
  if (!workload.engagement || !workload.engagement->prepared || !workload.prepare.is(Status::not_yet))
    return std::nullopt;
  return workload.prepare.failure->reason;
}

void note_leftovers(Turn& turn, std::vector<Problem>& problems) {
  for (const WorkloadState& workload : turn.state.workloads) {
    if (!workload.engagement) continue;
    const std::string& name = workload.traits.name;
    if (auto why = pending_step(workload)) {
      note(problems, {name, std::move(*why), Effect::remained});
    } else if (workload.prepare.failure && !workload.prepare.failure->reason.empty()) {
      note(problems, {name, workload.prepare.failure->reason, Effect::noted});
    }
    for (const auto& [id, tracked] : workload.engagement->items) {
      note(problems, {tracked.item.name, holdup(tracked, turn.now.wall),
                      tracked.item.harmless ? Effect::noted : Effect::remained});
    }
  }
}

}  // namespace lastcall::core
