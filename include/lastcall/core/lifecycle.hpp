#pragma once

#include "lastcall/core/turn.hpp"

// Holds our lifecycle hooks with heartbeats, and completes them.
namespace lastcall::core {

void on(Turn& turn, const event::HookAnswered& answered);

void advance_lifecycle(Turn& turn);

void drop_holds(Turn& turn, Transition transition);

/// Gives a scale-in notice the deadline that our hooks allow, once they are known.
void follow_hook_limit(Turn& turn, Notice& scale_in);

/// Our hooks that the instance has yet to be let through.
std::vector<LifecycleHook> unreleased(const State& state, Transition transition);

/// Why a lifecycle hook of ours would not be held or completed, on a host that is in a group.
std::optional<std::string> lifecycle_refusal(const State& state);

/// Keeps that among the problems of a drain.
void note_lifecycle_refusal(Turn& turn);

}  // namespace lastcall::core
