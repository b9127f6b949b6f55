#pragma once

#include "lastcall/core/step_context.hpp"

// The resume, which reverses a drain: it undoes the agent's own changes and runs `resume` scripts.
namespace lastcall::core {

void on(StepContext& ctx, const event::Undone& undone);

/// Ends the drain, and starts undoing it.
void begin_resume(StepContext& ctx);

void advance_resume(StepContext& ctx);

/// Why the host may not rejoin its load balancers yet, if it may not.
std::optional<std::string> traffic_blocker(const State& state);

/// Whether a resume has steps left, other than those that wait for the instance to be in service.
bool resume_blocks_launch(const State& state);

}  // namespace lastcall::core
