#include <algorithm>
#include <span>

#include "lastcall/history/summary.hpp"

namespace lastcall::history {
namespace {

using Advice = std::vector<std::string>;

/// With fewer Spot interruptions, a share of them is mostly chance.
constexpr std::size_t min_interruptions = 10;

/// Fewer are not a pattern.
constexpr std::size_t min_repeats = 3;

/// Of each kind.
constexpr std::size_t max_named = 2;

std::span<const RankedProblem> worst_of(const std::vector<RankedProblem>& ranked) {
  const auto repeats =
      std::ranges::count_if(ranked, [](const RankedProblem& each) { return each.episodes >= min_repeats; });
  return std::span{ranked}.first(std::min(static_cast<std::size_t>(repeats), max_named));
}

void advise_on_pools(const Summary& summary, Advice& advice) {
  const auto& [pool, count] = summary.pools.front();
  if (count.spot * 2 <= summary.total.spot || pool.type.empty()) return;
  advice.push_back(fmt::format(
      "{} in {} took {} of {} Spot interruptions. Reports come only from interrupted hosts, so compare that with its "
      "share of your fleet. If that is smaller, drop the pool; if not, add instance types and zones.",
      pool.type, pool.zone, count.spot, summary.total.spot));
}

void advise_on_rebalance(const Summary& summary, Advice& advice) {
  // Past this, an action would mostly hit hosts that were going to stay.
  constexpr std::size_t max_false_alarms_per_warning = 3;
  const Rebalance& rebalance = summary.rebalance;
  if (rebalance.unused * 2 < summary.total.spot ||
      rebalance.not_followed > max_false_alarms_per_warning * rebalance.unused)
    return;
  const bool drain = rebalance.unused_short_of_time >= min_repeats;
  advice.push_back(fmt::format(
      "A rebalance recommendation came {} to {} before {} of {} Spot interruptions, and {} of those ran out of time. "
      "Unless Capacity Rebalancing is on, set rebalance.action = {}.{}",
      to_text(Rebalance::min_useful_lead), to_text(Rebalance::max_useful_lead), rebalance.unused, summary.total.spot,
      rebalance.unused_short_of_time, drain ? R"("drain" to start sooner)" : R"("cordon" to keep new work off them)",
      rebalance.not_followed == 0
          ? ""
          : fmt::format(" It would also act on the {} that nothing followed.", rebalance.not_followed)));
}

/// A hook's own timeout can only end it sooner than its stage does.
std::string_view fix_for_late_hook(const RankedProblem& hook) {
  if (hook.cause.find("its timeout") != std::string::npos) return "raise its timeout";
  return hook.name.starts_with("hook post-drain/") ? "raise agent.reserve"
                                                   : "set it to parallel, so that it starts sooner";
}

void advise_on_unknown(const Summary& summary, Advice& advice) {
  const auto& [group, count] =
      *std::ranges::max_element(summary.unknown_by_group, {}, [](const auto& each) { return each.second; });
  advice.push_back(fmt::format(
      "{} of {} episodes have no outcome, {} of them in {}. Unless those hosts are still draining, they died first or "
      "lost their route to the receiver. Run lastcall doctor on one like them.",
      summary.unknown, summary.total.episodes, count, group.empty() ? "no known group" : "group " + group));
}

}  // namespace

std::vector<std::string> advise(const Summary& summary) {
  Advice advice;
  for (const RankedProblem& budget : worst_of(summary.budgets)) {
    advice.push_back(fmt::format(
        "The disruption budget {} blocked a pod until time ran out in {} of {} drains of its groups. Add a replica, "
        "allow one more to be unavailable, or run those pods on On-Demand nodes.",
        budget.name, budget.episodes, budget.of_drains));
  }
  for (const RankedProblem& hook : worst_of(summary.late_hooks)) {
    advice.push_back(fmt::format("The {} ran out of time in {} of {} drains of its groups. Make it quicker, or {}.",
                                 hook.name, hook.episodes, hook.of_drains, fix_for_late_hook(hook)));
  }
  if (summary.unknown >= min_repeats) advise_on_unknown(summary, advice);
  if (summary.total.spot >= min_interruptions) {
    advise_on_pools(summary, advice);
    advise_on_rebalance(summary, advice);
  } else {
    advice.push_back(fmt::format("Too few Spot interruptions to judge pools or rebalance.action: {}, and it takes {}.",
                                 summary.total.spot, min_interruptions));
  }
  return advice;
}

}  // namespace lastcall::history
