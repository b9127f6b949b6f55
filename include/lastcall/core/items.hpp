#pragma once

#include "lastcall/core/step_context.hpp"

// Tracks each item, from what its workload reports and answers.
namespace lastcall::core {

void on(StepContext& ctx, const event::ItemsListed& listed);
void on(StepContext& ctx, const event::ItemChanged& changed);
void on(StepContext& ctx, const event::ItemGone& gone);
void on(StepContext& ctx, const event::ItemAnswered& answered);

/// Whether any item that affects the outcome is still there.
bool has_items(const State& state);

/// Whether any item that affects the outcome is stopping.
bool items_leaving(const State& state);

/// Why the item is still here.
std::string wait_reason(const TrackedItem& tracked, WallTime now);

}  // namespace lastcall::core
