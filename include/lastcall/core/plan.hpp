#pragma once

#include "lastcall/core/state.hpp"

// The dry run. It plays a drain to `step` on a copy of the state, with no I/O and no waiting, and notes what is
// decided.

namespace lastcall::core {

/// What a drain would find.
struct PlanInput {
  std::vector<Preview> workloads;  ///< one for each workload
  std::map<Stage, std::vector<Script>> scripts;
  std::optional<event::DrainRequested> request;  ///< none to plan for the active notices alone
};

// All times count from now.

/// How soon something happens depends on how long scripts and items take.
struct TimeRange {
  Duration earliest{};             ///< if they take no time
  std::optional<Duration> latest;  ///< if they take all that they may. None if it might then never happen
};

struct PlannedChange {
  std::string workload;
  std::string change;
};

struct PlannedScript {
  Stage stage = Stage::notice;
  Script script;
  std::optional<TimeRange> starts;  ///< none if it would not run
  std::optional<Duration> stopped;  ///< if it starts at the earliest, and is still running then
};

struct PlannedItem {
  Item item;
  bool let_finish = false;
  std::optional<TimeRange> asked;  ///< none if it is only waited for
  Duration asked_grace{};          ///< at the earliest
  std::optional<Duration> forced;  ///< if it has not accepted a request to stop by then
  Duration forced_grace{};
};

struct Plan {
  DrainContext context;
  std::optional<Duration> cutoff;  ///< when `post-drain` scripts start at the latest
  std::vector<PlannedChange> changes;
  std::vector<PlannedScript> scripts;
  std::vector<PlannedItem> items;
  std::vector<std::string> warnings;
};

/// It plans as if `agent.observe_only` were off.
Plan plan_drain(const State& state, const PlanInput& input, Timestamp now);

}  // namespace lastcall::core
