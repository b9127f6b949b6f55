#pragma once

#include "lastcall/history/reader.hpp"

// What a fleet's episodes add up to.
namespace lastcall::history {

struct Count {
  std::size_t episodes = 0;
  std::size_t spot = 0;  ///< those with a Spot interruption
};

struct Percentiles {
  std::size_t count = 0;
  Duration median{};
  Duration p90{};
  Duration longest{};
};

/// A pod, task, hook or budget that was not clean.
struct RankedProblem {
  std::string name;
  std::size_t episodes = 0;
  std::size_t of_drains = 0;  ///< all that had an outcome, in the groups where it was seen
  std::string cause{};        ///< an example
};

struct Rebalance {
  Percentiles lead{};            ///< of the Spot interruptions that a recommendation came before
  std::size_t scaled_in = 0;     ///< recommendations with a scale-in after them, as under Capacity Rebalancing
  std::size_t not_followed = 0;  ///< those with neither
  /// Spot interruptions for which a recommendation came with a useful lead, and only notified.
  std::size_t unused = 0;
  std::size_t unused_short_of_time = 0;

  /// It would double the time that a drain has.
  static constexpr Duration min_useful_lead = 2min;
  /// The default `rebalance.expire`, which would undo the action before the interruption.
  static constexpr Duration max_useful_lead = 30min;
};

struct Summary {
  Count total{};
  std::optional<WallTime> from{};
  std::optional<WallTime> to{};
  std::map<core::Outcome, std::size_t> outcomes{};
  std::size_t unknown = 0;
  std::map<std::string, std::size_t> unknown_by_group{};
  std::size_t cancelled = 0;    ///< resumed before any outcome
  std::size_t not_drained = 0;  ///< its notices only notified or cordoned
  std::size_t left_out = 0;     ///< rehearsals and observe-only episodes
  Skipped skipped{};

  std::vector<std::pair<Pool, Count>> pools{};  ///< the most interrupted first
  std::map<WallTime, Count> hours{};
  std::map<core::NoticeKind, Percentiles> drain_times{};
  Rebalance rebalance{};

  // The most frequent first.
  std::vector<RankedProblem> problems{};
  std::vector<RankedProblem> budgets{};
  std::vector<RankedProblem> late_hooks{};
};

/// Of the episodes that have a report at or after `since`.
Summary summarise(const Episodes& episodes, Skipped skipped, WallTime since);

/// What to change. Each is a few sentences that quote their counts.
std::vector<std::string> advise(const Summary& summary);

}  // namespace lastcall::history
