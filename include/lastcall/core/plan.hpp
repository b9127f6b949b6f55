#pragma once

#include "lastcall/core/state.hpp"

// What a drain would do, by the rules that would do it.
namespace lastcall::core {

/// Times count from the start of the drain.
struct PlannedItem {
  Item item;
  bool let_finish = false;
  std::optional<Duration> asked;   ///< at the earliest; none where it is only waited for
  std::optional<Duration> forced;  ///< if it is still there
  Duration forced_grace{};
};

struct Plan {
  std::optional<Duration> cutoff;  ///< when post-drain hooks start at the latest
  std::vector<PlannedItem> items;
};

/// The plan for `lastcall drain` now. `items` holds one list for each workload.
Plan plan_drain(State state, const std::vector<std::vector<Item>>& items, std::optional<Duration> within, Moment now);

}  // namespace lastcall::core
