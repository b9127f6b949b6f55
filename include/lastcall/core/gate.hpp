#pragma once

#include "lastcall/core/turn.hpp"

// The launch gate: keeps our launch hook open until the host can take work.
namespace lastcall::core {

void on(Turn& turn, const event::ReadinessChecked& checked);

void advance_gate(Turn& turn);

/// Whether our launch hook holds the instance now.
bool gating(const State& state);

/// The conditions that are not met yet.
std::vector<Wait> gate_conditions(const State& state);

}  // namespace lastcall::core
