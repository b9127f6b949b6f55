#pragma once

#include "lastcall/core/step_context.hpp"

// What applications are told: whether to take work, and when to have stopped.
namespace lastcall::core {

void on(StepContext& ctx, event::WorkWasRefused refused);

void advance_applications(StepContext& ctx);

/// False from the start of a drain until its resume begins. Units that a resume starts must be able to take work.
bool accepting_work(const State& state);

/// In a drain with a hard deadline, when the agent stops waiting.
std::optional<WallTime> stop_by(const State& state, Instant now);

}  // namespace lastcall::core
