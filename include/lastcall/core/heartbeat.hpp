#pragma once

#include "lastcall/core/step_context.hpp"

// When to call Auto Scaling about a held lifecycle hook. `timeout` is always the hook's heartbeat timeout.
//
// A whole fleet can scale in at once, and all its hosts share one API quota. docs/performance.md has the measurements
// behind these rules.
namespace lastcall::core {

/// The usual time between heartbeats.
Duration heartbeat_interval(Duration timeout);

/// How long a call can go unanswered before it is sent again.
Duration resend_delay(Duration timeout);

/// Records the answer to a heartbeat or a failed completion, and sets the time of the next call.
/// True if it is a new kind of failure, which is worth logging.
bool schedule_next_call(StepContext& ctx, HeldHook& held, Duration timeout, const Answer& answer);

}  // namespace lastcall::core
