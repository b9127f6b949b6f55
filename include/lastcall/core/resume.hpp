#pragma once

#include "lastcall/core/turn.hpp"

// The way back from a drain: undoing our own changes, and the resume hooks.
namespace lastcall::core {

void on(Turn& turn, const event::Undone& undone);

/// Ends the drain.
void begin_resume(Turn& turn);

void advance_resume(Turn& turn);

/// Whether a resume still has something to do that does not wait for the instance to be in service.
bool resume_holds_launch(const State& state);

}  // namespace lastcall::core
