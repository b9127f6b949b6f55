#pragma once

#include "lastcall/core/step_context.hpp"
#include "lastcall/core/window.hpp"

// Decides when each item is asked to stop, and when it is forced.
namespace lastcall::core {

/// Sends the requests that are due. `may_ask` says that the drain has reached this workload's stage. An item is removed
/// at its force time even without it.
void remove_items(StepContext& ctx, WorkloadState& workload, const std::optional<Window>& force_window, bool may_ask);

}  // namespace lastcall::core
