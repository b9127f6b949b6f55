#pragma once

#include "lastcall/core/turn.hpp"

// The lifecycle hook machine: finds the group and our hooks, holds them, and lets them go.
namespace lastcall::core {

void on(Turn& turn, const event::InstanceDescribed& described);
void on(Turn& turn, const event::HooksDescribed& described);
void on(Turn& turn, const event::HookAnswered& answered);

void advance_lifecycle(Turn& turn);

void look_up_afresh(Turn& turn);
void drop_holds(Turn& turn, Transition transition);

/// Gives a scale-in notice the deadline that our hooks allow, once they are known.
void follow_hook_limit(Turn& turn, Notice& scale_in);

/// Whether a hook of this name is ours to touch. AWS's own never are, whatever the patterns say.
bool is_ours(const std::vector<std::string>& patterns, const std::string& hook);
bool belongs_to_aws(std::string_view hook);

/// Our hooks that the instance has yet to be let through.
std::vector<LifecycleHook> unreleased(const State& state, Transition transition);

/// Whether the instance is on its way into the group or its warm pool.
bool entering(const State& state);

bool in_service(const State& state);

}  // namespace lastcall::core
