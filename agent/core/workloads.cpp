#include "lastcall/core/workloads.hpp"

#include "lastcall/core/items.hpp"
#include "lastcall/core/problems.hpp"

namespace lastcall::core {
namespace {

/// How long a `prepare` or `watch` that keeps failing can delay the end of the drain.
constexpr Duration step_timeout = 5min;

/// A denial counts only after this many in a row. A new server or a new role denies everything for a moment.
constexpr int denials_to_confirm = 3;

/// A watch that lasted this long was working, so its back-off is reset.
constexpr Duration healthy_watch = 10s;

/// If watches keep failing, items are followed by listing them at least this often.
constexpr Duration max_relist = 5s;

/// From this long before a hard deadline, `prepare` and `watch` ignore Retry-After, to leave time for the items.
constexpr Duration time_for_items = 90s;

/// How long `drain` scripts wait to learn whether there is any load balancer.
constexpr Duration traffic_lookup_timeout = 1s;

/// How long they wait if deregistration keeps failing.
constexpr Duration traffic_failure_timeout = 3s;

/// After its grace period, an item needs this long to be killed and seen gone.
constexpr Duration kill_margin = 5s;

/// A drain can last for days, so repeated calls slow down. Their interval is the drain's age divided by this.
constexpr int intervals_per_age = 20;
/// It is at most this many times the usual interval.
constexpr int max_slowdown = 20;

/// A call with no clear answer is retried soon. A clear refusal is unlikely to change within a second.
constexpr Backoff no_answer_backoff{250ms, 10s};
constexpr Backoff refusal_backoff{1500ms, 10s};

Duration slowed(const StepContext& ctx, const WorkloadDrainState& drain_state, Duration usual) {
  return std::clamp((ctx.now.mono - drain_state.requested_at) / intervals_per_age, usual, max_slowdown * usual);
}

Backoff step_backoff(const StepContext& ctx, const WorkloadDrainState& drain_state, const Answer& answer) {
  if (answer.is(Status::unknown)) return no_answer_backoff;
  return {refusal_backoff.initial, slowed(ctx, drain_state, refusal_backoff.max)};
}

void log_answer(StepContext& ctx, const WorkloadState& workload, const Answer& answer) {
  if (answer.reason.empty()) return;
  ctx.log(answer.is(Status::nothing_to_do) ? LogLevel::info : LogLevel::warn, "{}: {}", workload.traits.name,
          answer.reason);
}

/// True when the step has been denied, or has failed for so long, that the drain goes on without it.
bool failure_wait_over(StepContext& ctx, const RetryState& retry) {
  if (retry.is(Status::failed) && retry.repeats >= denials_to_confirm) return true;
  if (!retry.failing_since) return false;
  ctx.wake_at(*retry.failing_since + step_timeout);
  return ctx.reached(*retry.failing_since + step_timeout);
}

/// If the items can no longer be listed, those that were asked to stop still get their grace period.
bool grace_wait_over(StepContext& ctx, const WorkloadDrainState& drain_state) {
  Instant end = Instant::min();
  for (const auto& [id, tracked] : drain_state.items) {
    const auto asked_at = tracked.leaving_since ? tracked.leaving_since : tracked.ask.first_start;
    if (asked_at && !tracked.given_up && !tracked.ask.is(Status::not_yet) && !tracked.ask.is(Status::failed))
      end =
          std::max(end, *asked_at + std::min<Duration>(tracked.item.grace, ctx.settings.script_timeout) + kill_margin);
  }
  ctx.wake_at(end);
  return ctx.reached(end);
}

bool all_given_up(const WorkloadDrainState& drain_state) {
  return std::ranges::all_of(drain_state.items, [](const auto& entry) { return entry.second.given_up; });
}

bool is_prepared(const WorkloadState& workload) {
  return workload.drain_state->prepared || workload.prepare.is(Status::nothing_to_do);
}

bool workload_wait_over(StepContext& ctx, const WorkloadState& workload) {
  if (!workload.drain_state) return true;
  const WorkloadDrainState& drain_state = *workload.drain_state;
  if (!is_prepared(workload) && !failure_wait_over(ctx, workload.prepare)) return false;
  if (drain_state.listed) return all_given_up(drain_state);
  return failure_wait_over(ctx, drain_state.watch) && grace_wait_over(ctx, drain_state);
}

bool load_balancer_wait_over(StepContext& ctx, const WorkloadState& workload) {
  const WorkloadDrainState& drain_state = *workload.drain_state;
  Instant end = Instant::max();
  if (all_given_up(drain_state)) {
    if (is_prepared(workload) && drain_state.listed) return true;
    end = workload.prepare.first_start.value_or(ctx.persistent.drain->began.mono) + traffic_lookup_timeout;
  }
  // Throttling is not a failure: the call will get through.
  for (const RetryState* retry : {&workload.prepare, &drain_state.watch}) {
    if ((retry->is(Status::unknown) && !retry->throttled()) || retry->is(Status::failed))
      end = std::min(end, *retry->failing_since + traffic_failure_timeout);
  }
  ctx.wake_at(end);
  return ctx.reached(end);
}

/// Whether the answer to the earlier request no longer counts.
bool asks_more(const WorkloadState& workload, const PrepareRequest& request, const PrepareRequest& before) {
  if (request.level > before.level || request.enforce > before.enforce) return true;
  // "Nothing to do" may have rested on there being no group.
  return request.in_group > before.in_group && workload.prepare.is(Status::nothing_to_do);
}

void prepare(StepContext& ctx, WorkloadState& workload, const PrepareRequest& request, Instant latest) {
  WorkloadDrainState& drain_state = *workload.drain_state;
  if (workload.prepare.in_flight || workload.undo.in_flight) return;
  const bool changed = drain_state.request != request;
  // A changed request does not wait for the back-off of an earlier one.
  if (changed) workload.prepare.skip_backoff();
  if (!ctx.try_start(workload.prepare, latest)) return;
  if (changed) {
    const auto& before = drain_state.request;
    if (before && asks_more(workload, request, *before)) {
      workload.prepare = {.in_flight = true, .first_start = workload.prepare.first_start, .last_start = ctx.now.mono};
      drain_state.prepared = false;
    }
    if (before && request.level > before->level) drain_state.was_prepared = false;
    drain_state.request = request;
    drain_state.requested_at = ctx.now.mono;
  }
  ctx.persistent.undo_records.try_emplace(workload.traits.name);
  ctx.emit(action::Prepare{workload.id, request, drain_state.was_prepared});
}

void watch(StepContext& ctx, WorkloadState& workload, bool may_have_work, const std::optional<Window>& force_window,
           Instant latest) {
  RetryState& retry = workload.drain_state->watch;
  // If watches keep failing, list once more at the cutoff, so that the outcome does not name items that have gone.
  if (force_window && retry.not_before != Instant::max() && retry.last_start < force_window->cutoff())
    retry.not_before = std::min(retry.not_before, force_window->cutoff());
  if (!ctx.try_start(retry, latest)) return;
  workload.drain_state->watch_listed.reset();
  ctx.emit(action::Watch{workload.id, may_have_work});
}

}  // namespace

void on(StepContext& ctx, const event::UndoRecorded& recorded) {
  ctx.persistent.undo_records[ctx.state[recorded.workload].traits.name] = recorded.record;
}

void on(StepContext& ctx, const event::ProblemSeen& seen) {
  auto& episode = ctx.persistent.episode ? ctx.persistent.episode : ctx.persistent.last_episode;
  // A resume comes after its episode, and its problems belong to that.
  if (!episode || (!ctx.persistent.episode && !ctx.persistent.resume)) return;
  auto& problems = episode->problems;
  if (std::ranges::count(problems, seen.problem) == 0)
    ctx.log_item(LogLevel::warn, seen.problem.name, seen.problem.cause);
  add_problem(problems, seen.problem);
}

void on(StepContext& ctx, const event::Prepared& prepared) {
  WorkloadState& workload = ctx.state[prepared.workload];
  const Answer& answer = prepared.answer;
  if (!workload.drain_state || !workload.drain_state->request) {  // it is the answer to an earlier drain
    workload.prepare = {};
    return;
  }
  WorkloadDrainState& drain_state = *workload.drain_state;
  if (!drain_state.prepared) drain_state.prepare_took = ctx.now.mono - workload.prepare.last_start;
  if (ctx.record_result(workload.prepare, answer, step_backoff(ctx, drain_state, answer)))
    log_answer(ctx, workload, answer);
  if (answer.is(Status::not_yet)) drain_state.prepared = drain_state.was_prepared && !drain_state.request->enforce;
  if (!answer.is(Status::done)) return;

  // Whatever made `prepare` fail probably made `watch` fail too, so retry that now.
  if (!drain_state.prepared && drain_state.watch.is(Status::nothing_to_do)) {
    drain_state.watch.start_over();
    drain_state.listed = false;
  } else if (!drain_state.prepared && drain_state.watch.failure && !drain_state.listed) {
    drain_state.watch.skip_backoff();
  }
  drain_state.prepared = drain_state.was_prepared = true;
  const auto& interval = workload.traits.recheck_interval;
  workload.prepare.not_before = interval ? ctx.now.mono + slowed(ctx, drain_state, *interval) : Instant::max();
}

void on(StepContext& ctx, const event::WatchEnded& ended) {
  WorkloadState& workload = ctx.state[ended.workload];
  if (!workload.drain_state) return;
  WorkloadDrainState& drain_state = *workload.drain_state;
  const Answer& answer = ended.answer;
  const std::optional<Instant> listed_at = std::exchange(drain_state.watch_listed, std::nullopt);
  const bool empty = answer.succeeded();
  if (empty) drain_state.items.clear();
  // If the list worked and only the watch after it failed, the items are still known. They are followed by listing
  // again.
  drain_state.listed = empty || listed_at;

  Backoff backoff = step_backoff(ctx, drain_state, answer);
  if (listed_at) {
    backoff = {no_answer_backoff.initial,
               drain_state.items.empty() ? slowed(ctx, drain_state, no_answer_backoff.max) : max_relist};
    if (ctx.reached(*listed_at + healthy_watch)) drain_state.watch.failures = 0;
  }
  const bool is_new =
      ctx.record_result(drain_state.watch, answer, backoff) && (!listed_at || drain_state.watch.failures == 1);
  if (is_new && !workload.prepare.is(answer.status)) log_answer(ctx, workload, answer);
  if (answer.is(Status::done)) drain_state.watch.not_before = Instant::max();
}

void prepare_and_watch(StepContext& ctx, const PrepareRequest& request, const std::optional<Window>& force_window) {
  const Instant latest =
      force_window ? std::max(force_window->quarter(), force_window->end - time_for_items) : Instant::max();
  for (WorkloadState& workload : ctx.state.workloads) {
    const DrainLevel needs = workload.traits.role == Role::scheduler ? DrainLevel::cordon : DrainLevel::drain;
    if (request.level < needs) continue;
    if (!workload.drain_state) {
      workload.drain_state = WorkloadDrainState{.requested_at = ctx.now.mono};
      workload.prepare.start_over();
      workload.cleanup_pending = false;
    }
    prepare(ctx, workload, request, latest);
    if (request.level == DrainLevel::drain) watch(ctx, workload, request.may_have_work, force_window, latest);
  }
}

void cancel_workloads(StepContext& ctx) {
  for (WorkloadState& workload : ctx.state.workloads) {
    if (std::exchange(workload.drain_state, std::nullopt)) ctx.emit(action::Cancel{workload.id});
  }
}

bool traffic_wait_over(StepContext& ctx) {
  return std::ranges::all_of(ctx.state.workloads, [&](const WorkloadState& workload) {
    return workload.traits.role != Role::traffic || !workload.drain_state || load_balancer_wait_over(ctx, workload);
  });
}

bool workloads_wait_over(StepContext& ctx) {
  return ctx.persistent.drain->level != DrainLevel::drain ||
         std::ranges::all_of(ctx.state.workloads,
                             [&](const WorkloadState& workload) { return workload_wait_over(ctx, workload); });
}

std::optional<std::string> pending_step(const WorkloadState& workload) {
  if (!workload.drain_state) return std::nullopt;
  const auto reason = [](const RetryState& retry) { return retry.failure ? retry.failure->reason : "no answer yet"; };
  const WorkloadDrainState& drain_state = *workload.drain_state;
  if (!drain_state.request || !is_prepared(workload)) return reason(workload.prepare);
  if (drain_state.request->level == DrainLevel::drain && !drain_state.listed) return reason(drain_state.watch);
  return std::nullopt;
}

std::optional<std::string> reverted_change(const WorkloadState& workload) {
  if (!workload.drain_state || !workload.drain_state->prepared || !workload.prepare.is(Status::not_yet))
    return std::nullopt;
  return workload.prepare.failure->reason;
}

void add_leftovers(StepContext& ctx, std::vector<Problem>& problems) {
  for (const WorkloadState& workload : ctx.state.workloads) {
    if (!workload.drain_state) continue;
    const std::string& name = workload.traits.name;
    if (auto why = pending_step(workload)) {
      add_problem(problems, {name, std::move(*why), Effect::remained});
    } else if (workload.prepare.failure && !workload.prepare.failure->reason.empty()) {
      add_problem(problems, {name, workload.prepare.failure->reason, Effect::noted});
    }
    for (const auto& [id, tracked] : workload.drain_state->items) {
      add_problem(problems, tracked.item.problem(wait_reason(tracked, ctx.now.wall),
                                                 tracked.item.may_remain ? Effect::noted : Effect::remained));
    }
  }
}

}  // namespace lastcall::core
