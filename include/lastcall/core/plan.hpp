#pragma once

#include "lastcall/core/state.hpp"

// The dry run: what a drain would do, computed by the same rules as a real one.
namespace lastcall::core {

/// Times count from the start of the drain.
struct PlannedItem {
  Item item;
  bool let_finish = false;
  std::optional<Duration> asked;   ///< the earliest time. None if it is only waited for
  std::optional<Duration> forced;  ///< if it is still there
  Duration forced_grace{};
};

struct Plan {
  std::optional<Duration> cutoff;  ///< when `post-drain` scripts start at the latest
  std::vector<PlannedItem> items;
};

/// The plan for `lastcall drain` now. `items` holds one list for each workload.
Plan plan_drain(State state, const std::vector<std::vector<Item>>& items, std::optional<Duration> within,
                Timestamp now);

}  // namespace lastcall::core
