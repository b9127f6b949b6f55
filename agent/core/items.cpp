#include "lastcall/core/items.hpp"

#include "lastcall/core/problems.hpp"

namespace lastcall::core {
namespace {

/// Permissions rarely change.
constexpr Backoff denied_backoff{1500ms, 1min};
/// A disruption budget can allow the request at any moment, and other hosts compete for it.
constexpr Backoff blocked_backoff{500ms, 2s};
/// The server may be overloaded.
constexpr Backoff unanswered_backoff{250ms, 5s};

/// However many items arrive, the cordon is checked at most this often.
constexpr Duration min_recheck_interval = 1s;

WorkloadDrainState* drain_state_of(StepContext& ctx, WorkloadId id) {
  auto& drain_state = ctx.state[id].drain_state;
  return drain_state ? &*drain_state : nullptr;
}

Backoff removal_backoff(const Answer& answer) {
  if (answer.is(Status::failed)) return denied_backoff;
  return answer.is(Status::not_yet) ? blocked_backoff : unanswered_backoff;
}

void update(TrackedItem& tracked, const Item& item, Instant now) {
  tracked.item = item;
  if (item.leaving) tracked.accepted.reset();
  if (item.leaving != tracked.leaving_since.has_value())
    tracked.leaving_since = item.leaving ? std::optional{now} : std::nullopt;
}

/// A problem is added when an item is forced, or a let-finish item is asked. It is removed if that had no effect.
void update_forced_problem(StepContext& ctx, TrackedItem& tracked, const event::ItemAnswered& answered) {
  std::vector<Problem>& problems = ctx.persistent.episode->problems;
  const Answer& answer = answered.answer;
  const bool let_finish = tracked.item.let_finish(ctx.now.wall);
  bool other_request_counts = false;
  if (answered.mode == RemovalMode::force) {
    if (answer.is(Status::failed)) return add_problem(problems, tracked.item.problem(answer.reason, Effect::failed));
    tracked.forced |= !answer.is(Status::nothing_to_do);
    other_request_counts = let_finish && tracked.ask.in_flight;
  } else {
    if (!let_finish) return;
    tracked.forced |= answer.is(Status::done) || answer.is(Status::unknown);
    other_request_counts = tracked.force.first_start.has_value();
  }
  if (!tracked.forced && !other_request_counts) remove_problem(problems, tracked.item.name);
}

/// New work on a cordoned host suggests that the cordon has been removed, so check it early.
void recheck_soon(WorkloadState& workload) {
  if (workload.traits.role != Role::scheduler || !workload.traits.recheck_interval || !workload.drain_state->prepared)
    return;
  workload.prepare.not_before =
      std::min(workload.prepare.not_before, workload.prepare.last_start + min_recheck_interval);
}

/// Whether `test` is true of any item that affects the outcome.
bool any_awaited_item(const State& state, bool (*test)(const TrackedItem&)) {
  for (const WorkloadState& workload : state.workloads) {
    if (!workload.drain_state) continue;
    for (const auto& [id, tracked] : workload.drain_state->items) {
      if (!tracked.item.may_remain && !tracked.given_up && test(tracked)) return true;
    }
  }
  return false;
}

}  // namespace

void on(StepContext& ctx, const event::ItemsListed& listed) {
  WorkloadDrainState* drain_state = drain_state_of(ctx, listed.workload);
  if (!drain_state) return;
  auto before = std::exchange(drain_state->items, {});
  for (const Item& item : listed.items) {
    auto known = before.extract(item.id);
    TrackedItem& tracked = drain_state->items[item.id];
    if (known) tracked = std::move(known.mapped());
    if (!known && drain_state->listed) recheck_soon(ctx.state[listed.workload]);
    update(tracked, item, ctx.now.mono);
  }
  for (const auto& [id, tracked] : before) ctx.log_item(LogLevel::info, tracked.item.name, "gone");
  drain_state->listed = true;
  if (!drain_state->watch_listed) drain_state->watch_listed = ctx.now.mono;
  // Keep the count of failures, so that a watch that keeps breaking backs off.
  drain_state->watch.failure.reset();
  drain_state->watch.failing_since.reset();
}

void on(StepContext& ctx, const event::ItemChanged& changed) {
  WorkloadDrainState* drain_state = drain_state_of(ctx, changed.workload);
  if (!drain_state) return;
  const auto [entry, inserted] = drain_state->items.try_emplace(changed.item.id);
  update(entry->second, changed.item, ctx.now.mono);
  if (inserted) recheck_soon(ctx.state[changed.workload]);
}

void on(StepContext& ctx, const event::ItemGone& gone) {
  WorkloadDrainState* drain_state = drain_state_of(ctx, gone.workload);
  if (!drain_state) return;
  if (const auto known = drain_state->items.extract(gone.id))
    ctx.log_item(LogLevel::info, known.mapped().item.name, "gone");
}

void on(StepContext& ctx, const event::ItemAnswered& answered) {
  WorkloadDrainState* drain_state = drain_state_of(ctx, answered.workload);
  if (!drain_state) return;
  drain_state->last_answer = ctx.now.mono;
  const auto entry = drain_state->items.find(answered.id);
  if (entry == drain_state->items.end()) return;
  TrackedItem& tracked = entry->second;
  const std::string& name = tracked.item.name;
  const Answer& answer = answered.answer;
  const bool is_force = answered.mode == RemovalMode::force;
  RetryState& retry = is_force ? tracked.force : tracked.ask;
  if (!retry.in_flight) return;
  if (!answer.is(Status::unknown)) drain_state->latency.add(ctx.now.mono - retry.last_start);

  // Only the watch says that an item is gone: a server that has just started can answer 404 for one that exists.
  const bool vanished = answer.is(Status::nothing_to_do);
  if (ctx.record_result(retry, answer, removal_backoff(answer)) && !vanished)
    ctx.log_item(LogLevel::warn, name, answer.reason);
  if (answer.is(Status::done) && !tracked.item.leaving) tracked.accepted = ctx.now.mono;
  if (answer.is(Status::done) && !is_force) ctx.log_item(LogLevel::info, name, "asked to leave");
  update_forced_problem(ctx, tracked, answered);
}

bool has_items(const State& state) {
  return any_awaited_item(state, [](const TrackedItem& /*each*/) { return true; });
}

bool items_leaving(const State& state) {
  return any_awaited_item(state, [](const TrackedItem& each) { return each.leaving() || each.force.in_flight; });
}

std::string wait_reason(const TrackedItem& tracked, WallTime now) {
  const Item& item = tracked.item;
  if (!tracked.leaving()) {
    if (tracked.force.failure) return tracked.force.failure->reason;
    if (tracked.ask.failure) return tracked.ask.failure->reason;
  }
  if (!item.blocker.empty()) return item.blocker;
  if (tracked.leaving()) return "stopping";
  if (tracked.ask.in_flight) return "being asked to leave";
  return item.let_finish(now) ? "left to finish" : "waiting for its turn";
}

}  // namespace lastcall::core
