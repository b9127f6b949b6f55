#pragma once

#include "lastcall/core/step_context.hpp"

// When each kind of notice begins and ends. docs/architecture.md has the full table.
namespace lastcall::core {

void on(StepContext& ctx, const event::WokeFromHibernation& woke);
void on(StepContext& ctx, const event::SpotPolled& polled);
void on(StepContext& ctx, const event::TargetPolled& polled);
void on(StepContext& ctx, const event::RebalancePolled& polled);
void on(StepContext& ctx, const event::MaintenancePolled& polled);
void on(StepContext& ctx, const event::ShutdownBegan& began);
void on(StepContext& ctx, const event::ShutdownCancelled& cancelled);
void on(StepContext& ctx, const event::ShutdownChecked& checked);
void on(StepContext& ctx, const event::DrainRequested& requested);
void on(StepContext& ctx, const event::ResumeRequested& requested);

void advance_notices(StepContext& ctx);

// The parts of `advance_notices` for single kinds of notice.
void advance_spot(StepContext& ctx);
void advance_maintenance(StepContext& ctx);
void advance_shutdown(StepContext& ctx);
void advance_scale_in(StepContext& ctx);
void advance_manual(StepContext& ctx);

/// For an instance that has started or woken. It has left any warm pool, so the next reply counts as a new target
/// state, even if it names that pool again.
void mark_warm_pool_left(PersistentState& persistent);

/// True when each metadata path has answered since the state file was loaded, or has timed out.
bool sources_wait_over(StepContext& ctx);

/// Why `lastcall drain` would be refused now, if it would.
std::optional<std::string> drain_refusal(const State& state, const event::DrainRequested& requested, Instant now);

/// Why `lastcall resume` would be refused now, if it would.
std::optional<std::string> resume_refusal(const State& state);

}  // namespace lastcall::core
