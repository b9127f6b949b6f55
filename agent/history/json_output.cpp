#include "lastcall/history/output.hpp"

namespace lastcall::history {
namespace {

json::object with_count(json::object fields, const Count& count) {
  fields["episodes"] = count.episodes;
  fields["spot_interruptions"] = count.spot;
  return fields;
}

json::Value spread_json(const Percentiles& spread) {
  if (spread.count == 0) return nullptr;
  return json::object{
      {"count", spread.count}, {"median", spread.median / 1s}, {"p90", spread.p90 / 1s}, {"max", spread.longest / 1s}};
}

json::array ranking_json(const std::vector<RankedProblem>& ranked) {
  json::array list;
  for (const RankedProblem& each : ranked) {
    list.push_back(json::object{
        {"name", each.name}, {"episodes", each.episodes}, {"of_drains", each.of_drains}, {"cause", each.cause}});
  }
  return list;
}

}  // namespace

json::Value to_json(const Summary& summary) {
  json::object outcomes;
  for (const core::Outcome outcome : all_of<core::Outcome>())
    outcomes[name(outcome)] = summary.outcomes.contains(outcome) ? summary.outcomes.at(outcome) : 0;
  outcomes["unknown"] = summary.unknown;
  json::array pools;
  for (const auto& [pool, count] : summary.pools)
    pools.push_back(with_count({{"type", json::from(pool.type)}, {"zone", json::from(pool.zone)}}, count));
  json::array hours;
  for (const auto& [hour, count] : summary.hours) hours.push_back(with_count({{"hour", to_text(hour)}}, count));
  json::object drain_seconds;
  for (const auto& [notice, spread] : summary.drain_times) drain_seconds[name(notice)] = spread_json(spread);

  json::object all =
      with_count({{"version", 1}, {"from", json::from(summary.from)}, {"to", json::from(summary.to)}}, summary.total);
  all["outcomes"] = std::move(outcomes);
  json::array& unknown = all["unknown_by_group"].emplace_array();
  for (const auto& [group, count] : summary.unknown_by_group)
    unknown.push_back(json::object{{"group", json::from(group)}, {"episodes", count}});
  all["cancelled"] = summary.cancelled;
  all["not_drained"] = summary.not_drained;
  all["left_out"] = summary.left_out;
  all["skipped_lines"] = summary.skipped.lines;
  all["pools"] = std::move(pools);
  all["hours"] = std::move(hours);
  all["drain_seconds"] = std::move(drain_seconds);
  all["problems"] = ranking_json(summary.problems);
  all["budgets"] = ranking_json(summary.budgets);
  all["rebalance"] = json::object{{"came_first", summary.rebalance.lead.count},
                                  {"lead_seconds", spread_json(summary.rebalance.lead)},
                                  {"scaled_in", summary.rebalance.scaled_in},
                                  {"not_followed", summary.rebalance.not_followed}};
  all["advice"] = json::from(advise(summary));
  return all;
}

}  // namespace lastcall::history
