#include "lastcall/core/items.hpp"

#include <limits>

#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// How long a last request goes unanswered before force follows.
constexpr Duration answer_patience = 1s;

Engagement* engagement_of(Turn& turn, WorkloadId id) {
  auto& engagement = turn.state[id].engagement;
  return engagement ? &*engagement : nullptr;
}

Backoff removal_backoff(const Result<>& result) {
  if (failed_as(result, Cause::denied)) return {10s, 1min};
  return failed_as(result, Cause::blocked) ? Backoff{500ms, 2s} : Backoff{250ms, 5s};
}

void forget(std::vector<Problem>& problems, const std::string& name) {
  std::erase_if(problems, [&](const Problem& problem) { return problem.name == name; });
}

void ask(Turn& turn, WorkloadId workload, Tracked& tracked, const std::optional<Window>& force) {
  const Item& item = tracked.item;
  if (!turn.begin(tracked.ask)) return;
  turn.act(action::Remove{workload, item.id, Manner::ask, force ? force->fit(item.grace, turn.now.mono) : item.grace});
  if (item.let_finish)
    note(turn.facts.episode->problems, {item.name, "stopped before it had finished", Effect::forced});
}

void compel(Turn& turn, WorkloadId workload, Tracked& tracked, const Window& window) {
  const Item& item = tracked.item;
  if (!turn.begin(tracked.force)) return;
  const Duration grace = window.fit(item.grace, turn.now.mono);
  if (tracked.force.failures == 0)
    turn.warn("{}: out of time, so it is told to stop, with {} of grace", item.name, to_text(grace));
  turn.act(action::Remove{workload, item.id, Manner::force, grace});
  // Noted now, as the item may be gone before the answer comes.
  note(turn.facts.episode->problems,
       {item.name, tracked.ask.failure ? tracked.ask.failure->message : "still running at its force time",
        Effect::forced});
}

void tend(Turn& turn, const WorkloadState& workload, Tracked& tracked, const std::optional<Window>& force,
          bool its_turn) {
  const Item& item = tracked.item;
  const bool due = force && turn.reached(force->force_time(item.grace));
  if (due && item.forceable) {
    // Even at its force time, what can be asked is asked first.
    const auto& asked = tracked.ask.first_start;
    if (!item.askable || tracked.ask.failure || (asked && turn.reached(*asked + answer_patience))) {
      compel(turn, workload.id, tracked, *force);
      if (!tracked.force.failure) return;
    }
  }
  if (!item.askable) return;
  if (due || (its_turn && turn.reached(ask_time(item, workload.traits, turn.facts.drain->began.mono, force)))) {
    ask(turn, workload.id, tracked, force);
    if (due && item.forceable) turn.reached(*tracked.ask.first_start + answer_patience);
  }
}

}  // namespace

Instant ask_time(const Item& item, const Traits& traits, Instant began, const std::optional<Window>& force) {
  if (item.let_finish) return force ? force->force_time(item.grace) : Instant::max();
  const Instant paused = began + traits.ask_delay;
  if (!force) return paused;
  // The pause may cost neither a budget its chance nor the item its grace.
  return std::max(began, std::min({paused, force->quarter(), force->cutoff() - item.grace}));
}

void on(Turn& turn, const event::ItemsListed& listed) {
  Engagement* engagement = engagement_of(turn, listed.workload);
  if (!engagement) return;
  auto before = std::exchange(engagement->items, {});
  for (const Item& item : listed.items) {
    auto known = before.extract(item.id);
    Tracked& tracked = engagement->items[item.id];
    if (known) tracked = std::move(known.mapped());
    tracked.item = item;
  }
  for (const auto& [id, tracked] : before) turn.info("{}: gone", tracked.item.name);
  engagement->listed = true;
  engagement->watch.start_over();
}

void on(Turn& turn, const event::ItemChanged& changed) {
  if (Engagement* engagement = engagement_of(turn, changed.workload))
    engagement->items[changed.item.id].item = changed.item;
}

void on(Turn& turn, const event::ItemGone& gone) {
  Engagement* engagement = engagement_of(turn, gone.workload);
  if (!engagement) return;
  const auto known = engagement->items.extract(gone.id);
  if (gone.problem) {
    turn.warn("{}: {}", gone.problem->name, gone.problem->cause);
    note(turn.facts.episode->problems, *gone.problem);
  } else if (known) {
    turn.info("{}: gone", known.mapped().item.name);
  }
}

void on(Turn& turn, const event::ItemAnswered& answered) {
  Engagement* engagement = engagement_of(turn, answered.workload);
  if (!engagement || !engagement->items.contains(answered.id)) return;
  Tracked& tracked = engagement->items.at(answered.id);
  const std::string& name = tracked.item.name;
  const bool forced = answered.manner == Manner::force;
  // Only the watch ends an item: a server that has just started can deny one that is there.
  const bool vanished = failed_as(answered.result, Cause::absent);
  const Result<>& result = answered.result;

  if (turn.settle(forced ? tracked.force : tracked.ask, result, removal_backoff(result)) && !vanished) {
    turn.warn("{}: {}", name, result.error().message);
  }
  tracked.accepted |= result.has_value();
  if (!forced) {
    if (result) turn.info("{}: asked to leave", name);
  } else if (failed_as(result, Cause::denied)) {
    note(turn.facts.episode->problems, {name, result.error().message, Effect::failed});
  } else if (vanished) {
    forget(turn.facts.episode->problems, name);
  }
}

void remove_items(Turn& turn, WorkloadState& workload, const std::optional<Window>& force, bool may_ask) {
  if (!workload.engagement) return;
  auto& items = workload.engagement->items;
  int wave = std::numeric_limits<int>::max();
  for (auto& [id, tracked] : items) {
    if (!tracked.given_up && tracked.wave_began && tracked.item.patience &&
        turn.reached(*tracked.wave_began + *tracked.item.patience)) {
      tracked.given_up = true;
      turn.warn("{}: no longer waited for: {}", tracked.item.name, holdup(tracked));
    }
    if (!tracked.given_up) wave = std::min(wave, tracked.item.wave);
  }
  for (auto& [id, tracked] : items) {
    const bool in_wave = tracked.item.wave <= wave;
    if (in_wave && !tracked.wave_began) {
      tracked.wave_began = turn.now.mono;
      if (tracked.item.patience) turn.reached(turn.now.mono + *tracked.item.patience);
    }
    if (!tracked.leaving()) tend(turn, workload, tracked, force, may_ask && in_wave);
  }
}

bool items_leaving(const State& state) {
  return std::ranges::any_of(state.workloads, [](const WorkloadState& workload) {
    return workload.engagement && std::ranges::any_of(workload.engagement->items, [](const auto& entry) {
             return entry.second.leaving() && !entry.second.item.harmless && !entry.second.given_up;
           });
  });
}

std::string holdup(const Tracked& tracked) {
  const Item& item = tracked.item;
  if (!tracked.leaving()) {
    if (tracked.force.failure) return tracked.force.failure->message;
    if (tracked.ask.failure) return tracked.ask.failure->message;
  }
  if (!item.blocker.empty()) return item.blocker;
  if (tracked.leaving()) return "stopping";
  if (tracked.ask.busy) return "being asked to leave";
  return item.let_finish ? "left to finish" : "waiting for its turn";
}

}  // namespace lastcall::core
