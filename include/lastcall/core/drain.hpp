#pragma once

#include "lastcall/core/turn.hpp"

// The drain machine: the order of the stages, and the outcome.
namespace lastcall::core {

void advance_drain(Turn& turn);

/// Whether the drain has its outcome, and the final report has left or had its time.
bool drain_finished(Turn& turn);

}  // namespace lastcall::core
