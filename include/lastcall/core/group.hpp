#pragma once

#include "lastcall/core/turn.hpp"

// Finds the instance's Auto Scaling group, its state there, and our lifecycle hooks.
namespace lastcall::core {

void on(Turn& turn, const event::InstanceDescribed& described);
void on(Turn& turn, const event::HooksDescribed& described);

void advance_group(Turn& turn);

/// What is known may be out of date.
void look_up_afresh(Turn& turn);

/// Whether a hook of this name is ours to touch. AWS's own never are, whatever the patterns say.
bool is_ours(const std::vector<std::string>& patterns, const std::string& hook);
bool belongs_to_aws(std::string_view hook);

/// By the API or, where that has not said, by the target state.
bool in_group(const State& state);

/// Whether termination hooks hold the instance, or are about to.
bool terminating(const Facts& facts);

/// Whether the instance is on its way into the group or its warm pool.
bool entering(const State& state);

bool in_service(const State& state);

}  // namespace lastcall::core
