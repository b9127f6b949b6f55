#pragma once

#include "lastcall/core/step_context.hpp"

// The order of a drain, and its outcome.
//
// 1. Every workload is prepared (cordon, deregister) and watched, while `pre-drain` scripts run.
// 2. Schedulers' items are asked to stop, and the host waits to leave its load balancers.
// 3. `drain` scripts run while local items are asked to stop, and all items are waited for.
// 4. `post-drain` scripts run, and the outcome is decided.
//
// Under a hard deadline, an item that is not stopping by its force time is asked, and forced if it can be, whatever the
// stage. window.hpp has the times.
namespace lastcall::core {

/// The stages, in order.
enum class DrainStage : std::uint8_t {
  pre_drain,      ///< `pre-drain` scripts run, while workloads are prepared
  deregistering,  ///< load balancers still send requests here
  draining,       ///< `drain` scripts run, and every item is waited for
  post_drain,     ///< `post-drain` scripts run
  finished,       ///< there is an outcome. Work that arrives now is still removed
};

DrainStage stage_of(const Drain& drain);

void advance_drain(StepContext& ctx);

/// Reopens a finished drain, so that `post-drain` scripts run again and it gets a new outcome.
void reopen_drain(StepContext& ctx);

/// Starts the drain again from its first stage.
void restart_drain(StepContext& ctx);

/// True when the lifecycle hook can be completed: the drain has an outcome, its report is sent or has timed out, and
/// any work that arrived later has gone.
bool drain_wait_over(StepContext& ctx);

}  // namespace lastcall::core
