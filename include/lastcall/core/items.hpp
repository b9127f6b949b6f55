#pragma once

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/step_context.hpp"

// Decides when each item is asked to stop, and when it is forced.
namespace lastcall::core {

void on(StepContext& ctx, const event::ItemsListed& listed);
void on(StepContext& ctx, const event::ItemChanged& changed);
void on(StepContext& ctx, const event::ItemGone& gone);
void on(StepContext& ctx, const event::ItemAnswered& answered);

/// Sends the requests that are due. `may_ask` says that the drain has reached this workload's stage. An item is removed
/// at its force time even without it.
void remove_items(StepContext& ctx, WorkloadState& workload, const std::optional<Window>& force_window, bool may_ask);

/// Whether any item that affects the outcome is still there.
bool has_items(const State& state);

/// Whether any item that affects the outcome is stopping.
bool items_leaving(const State& state);

/// Why the item is still here.
std::string wait_reason(const TrackedItem& tracked, WallTime now);

}  // namespace lastcall::core
