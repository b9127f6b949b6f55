#pragma once

#include "lastcall/core/step_context.hpp"

// Decides whether the state file belongs to this instance, and when to act on it.
//
// A file that was written in this boot is ours. One from another boot may have been copied here in a machine image, so
// it is not used until its instance id matches. Until then the agent acts on what it polls, and the two states are
// merged later.
namespace lastcall::core {

void on(StepContext& ctx, const event::IdentityRead& identity);
void on(StepContext& ctx, const event::StateFileRead& read);

/// Until the state file is in use, keeps the latest poll of each path. True if this one must wait for the file, which
/// may say that its notice has already ended.
bool defer_poll(StepContext& ctx, const Event& event);

/// Starts using the state file once its owner is known. Returns the polls that must then be applied again.
std::vector<Event> advance_state_file(StepContext& ctx);

/// Why the state file is not in use, if it is not.
std::optional<std::string> state_file_warning(const State& state);

}  // namespace lastcall::core
