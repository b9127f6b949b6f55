#pragma once

#include "lastcall/core/turn.hpp"

// The order of a drain's stages, and its outcome.
namespace lastcall::core {

/// In order. Schedulers' items are removed from the end of `pre_drain`, and local ones from `draining`.
enum class DrainStage : std::uint8_t {
  pre_drain,      ///< `pre-drain` scripts run, while workloads are prepared
  deregistering,  ///< load balancers still send requests here
  draining,       ///< `drain` scripts run, and every item is waited for
  post_drain,     ///< `post-drain` scripts run
  finished,       ///< there is an outcome. Work that lands now is still removed
};

DrainStage stage_of(const Drain& drain);

void advance_drain(Turn& turn);

/// Takes a drain back to `draining`, so that its `post-drain` scripts run again and it gets a new outcome.
void reopen_drain(Turn& turn);

/// Takes a drain back to its first stage.
void restart_drain(Turn& turn);

/// Whether the lifecycle hook may be completed: there is an outcome, its report has been sent or has had its time, and
/// no work that landed since is still there.
bool wait_for_drain(Turn& turn);

}  // namespace lastcall::core
