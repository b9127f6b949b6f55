#pragma once

#include "lastcall/core/step_context.hpp"

// Holds our lifecycle hooks with heartbeats, and completes them.
namespace lastcall::core {

void on(StepContext& ctx, const event::HookAnswered& answered);

void advance_lifecycle(StepContext& ctx);

void forget_held_hooks(StepContext& ctx, Transition transition);

/// Our lifecycle hooks that have not been completed yet.
std::vector<LifecycleHook> unreleased(const State& state, Transition transition);

/// Why our lifecycle hooks cannot be held or completed, if so. Only for a host in a group.
std::optional<std::string> lifecycle_refusal(const State& state);

/// Adds that to the episode's problems, or removes it once it no longer applies.
void report_lifecycle_refusal(StepContext& ctx);

}  // namespace lastcall::core
