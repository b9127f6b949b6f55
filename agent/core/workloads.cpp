#include "lastcall/core/workloads.hpp"

#include "lastcall/core/items.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

constexpr Backoff step_backoff{250ms, 10s};

/// How long the marks get to be in place before work is moved regardless.
constexpr Duration head_start = 3s;

/// How long a step that keeps failing holds up the end of the drain. It is tried for as long as the drain stands.
constexpr Duration step_patience = 5min;

Backoff backoff_for(const Result<>& result) {
  if (failed_as(result, Cause::denied)) return {30s, 5min};
  return failed_as(result, Cause::absent) ? Backoff{1s, 10s} : step_backoff;
}

void settle_step(Turn& turn, const WorkloadState& workload, Attempt& attempt, const Result<>& result) {
  if (!turn.settle(attempt, result, backoff_for(result)) || result.error().message.empty()) return;
  turn.say(failed_as(result, Cause::absent) ? Level::info : Level::warn, "{}: {}", workload.traits.name,
           result.error().message);
}

bool given_up(Turn& turn, const Attempt& attempt) {
  if (attempt.failed_as(Cause::denied) || attempt.failed_as(Cause::absent)) return true;
  return attempt.failing_since && turn.reached(*attempt.failing_since + step_patience);
}

bool settled(Turn& turn, const WorkloadState& workload) {
  if (!workload.engagement) return true;
  const Engagement& engagement = *workload.engagement;
  if (!engagement.prepared && !given_up(turn, workload.prepare)) return false;
  if (given_up(turn, engagement.watch)) return true;
  return engagement.listed &&
         std::ranges::all_of(engagement.items, [](const auto& entry) { return entry.second.given_up; });
}

void engage(Turn& turn, WorkloadState& workload, const Brief& brief) {
  if (!workload.engagement) {
    workload.engagement.emplace();
    workload.prepare.start_over();
    workload.sweep_owed = false;
  }
  Engagement& engagement = *workload.engagement;
  if (engagement.briefed && engagement.briefed != brief && !workload.prepare.busy) {
    // A new notice does not sit out the pause that an old failure earned.
    workload.prepare.not_before = Instant::min();
    if (brief.reach > engagement.briefed->reach) engagement.prepared = false;
  }
  const bool wanted = !engagement.prepared || engagement.briefed != brief || workload.prepare.failure;
  if (wanted && !workload.undo.busy && turn.begin(workload.prepare)) {
    engagement.briefed = brief;
    turn.facts.marks.try_emplace(workload.traits.name);
    turn.act(action::Prepare{workload.id, brief});
  }

  if (brief.reach != Reach::drain || engagement.watch_complete) return;
  const bool marked = engagement.prepared || workload.prepare.failure ||
                      turn.reached(workload.prepare.first_start.value_or(turn.facts.drain->began.mono) + head_start);
  if (marked && turn.begin(engagement.watch)) turn.act(action::Watch{workload.id});
}

}  // namespace

void on(Turn& turn, const event::Remembered& remembered) {
  turn.facts.marks[turn.state[remembered.workload].traits.name] = remembered.record;
}

void on(Turn& turn, const event::Prepared& prepared) {
  WorkloadState& workload = turn.state[prepared.workload];
  settle_step(turn, workload, workload.prepare, prepared.result);
  if (!workload.engagement || !workload.engagement->briefed || !prepared.result) return;
  Engagement& engagement = *workload.engagement;
  // What kept the marks from being set may have kept the items from being seen.
  if (!engagement.prepared) engagement.watch.not_before = Instant::min();
  if (!engagement.prepared && engagement.watch.failed_as(Cause::absent)) engagement.watch.start_over();
  engagement.prepared = true;
}

void on(Turn& turn, const event::WatchEnded& ended) {
  WorkloadState& workload = turn.state[ended.workload];
  if (!workload.engagement) return;
  Engagement& engagement = *workload.engagement;
  if (!ended.result && workload.prepare.failed_as(ended.result.error().cause)) {
    turn.settle(engagement.watch, ended.result, backoff_for(ended.result));  // already in the log
  } else {
    settle_step(turn, workload, engagement.watch, ended.result);
  }
  engagement.listed = engagement.watch_complete = ended.result.has_value();
  if (ended.result || failed_as(ended.result, Cause::absent)) engagement.items.clear();
}

void engage_workloads(Turn& turn, const Brief& brief) {
  for (WorkloadState& workload : turn.state.workloads) {
    const Reach needs = workload.traits.role == Role::scheduler ? Reach::cordon : Reach::drain;
    if (brief.reach >= needs) engage(turn, workload, brief);
  }
}

void dismiss_workloads(Turn& turn) {
  for (WorkloadState& workload : turn.state.workloads) {
    if (std::exchange(workload.engagement, std::nullopt)) turn.act(action::Dismiss{workload.id});
  }
}

bool traffic_let_go(Turn& turn) {
  return std::ranges::all_of(turn.state.workloads, [&](const WorkloadState& workload) {
    if (workload.traits.role != Role::traffic || !workload.engagement) return true;
    // Being throttled is a queue, not a failure.
    const auto failed = [](const Attempt& attempt) { return attempt.failure && !attempt.failed_as(Cause::throttled); };
    return failed(workload.prepare) || failed(workload.engagement->watch) || settled(turn, workload);
  });
}

bool workloads_settled(Turn& turn) {
  return turn.facts.drain->reach != Reach::drain ||
         std::ranges::all_of(turn.state.workloads,
                             [&](const WorkloadState& workload) { return settled(turn, workload); });
}

std::optional<std::string> pending_step(const WorkloadState& workload) {
  if (!workload.engagement || !workload.engagement->briefed) {
    return workload.engagement ? std::optional<std::string>{"no answer yet"} : std::nullopt;
  }
  const Engagement& engagement = *workload.engagement;
  const auto trouble = [](const Attempt& attempt) -> std::optional<std::string> {
    if (attempt.failed_as(Cause::absent)) return std::nullopt;
    return attempt.failure ? attempt.failure->message : "no answer yet";
  };
  if (auto why = engagement.prepared ? std::nullopt : trouble(workload.prepare)) return why;
  if (engagement.briefed->reach == Reach::drain && !engagement.listed) return trouble(engagement.watch);
  return std::nullopt;
}

void note_leftovers(Turn& turn, std::vector<Problem>& problems) {
  for (const WorkloadState& workload : turn.state.workloads) {
    if (!workload.engagement) continue;
    if (auto why = pending_step(workload)) note(problems, {workload.traits.name, std::move(*why), Effect::remained});
    for (const auto& [id, tracked] : workload.engagement->items) {
      note(problems, {tracked.item.name, holdup(tracked), tracked.item.harmless ? Effect::noted : Effect::remained});
    }
  }
}

}  // namespace lastcall::core
