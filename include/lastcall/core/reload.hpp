#pragma once

#include "lastcall/core/step_context.hpp"

// A change of settings in a running agent.

namespace lastcall::core {

void on(StepContext& ctx, const event::Reloaded& reloaded);

/// A drain keeps the settings that it began with, until its outcome.
bool reload_must_wait(const State& state, const Settings& next);

}  // namespace lastcall::core
