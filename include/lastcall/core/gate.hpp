#pragma once

#include "lastcall/core/step_context.hpp"

// The launch gate: keeps our launch hook open until the host can take work.
namespace lastcall::core {

void on(StepContext& ctx, const event::ReadinessChecked& checked);

void advance_gate(StepContext& ctx);

/// Whether our launch hook holds the instance now.
bool gate_is_holding(const State& state);

/// The conditions that are not met yet.
std::vector<Wait> gate_conditions(const State& state);

}  // namespace lastcall::core
