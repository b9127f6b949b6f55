#include "lastcall/core/plan.hpp"

#include "lastcall/core/items.hpp"

namespace lastcall::core {

Plan plan_drain(State state, const std::vector<std::vector<Item>>& items, std::optional<Duration> within,
                Timestamp now) {
  step(state, event::DrainRequested{within}, now);
  const NoticeSummary summary = summarise_notices(state, now.mono);
  const auto from_now = [&](Instant time) { return std::max(Duration{}, time - now.mono); };

  Plan plan;
  if (summary.script_window) plan.cutoff = from_now(summary.script_window->cutoff());
  for (const WorkloadState& workload : state.workloads) {
    const auto first = std::ssize(plan.items);
    for (const Item& item : items.at(static_cast<std::size_t>(workload.id))) {
      PlannedItem& planned =
          plan.items.emplace_back(PlannedItem{.item = item, .let_finish = item.let_finish(now.wall)});
      if (item.leaving) continue;
      const Instant asked = ask_time(item, workload.traits, now, summary.force_window);
      if (item.askable && asked != Instant::max()) planned.asked = from_now(asked);
      if (item.forceable && summary.force_window) {
        const Instant forced = std::max(now.mono, summary.force_window->force_time(item.grace, {}));
        planned.forced = from_now(forced);
        planned.forced_grace =
            RemoveRequest{.grace = item.grace, .stop_by = summary.force_window->cutoff()}.grace_at(forced);
      }
    }
    std::ranges::sort(plan.items.begin() + first, plan.items.end(), {},
                      [](const PlannedItem& planned) { return std::tie(planned.item.wave, planned.item.name); });
  }
  return plan;
}

}  // namespace lastcall::core
