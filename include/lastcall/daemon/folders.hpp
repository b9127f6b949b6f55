#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/json.hpp"

// The agent's state and run folders. Neither has to be usable for it to work. All of this is file work.
namespace lastcall::daemon {

/// Gives the lock that keeps a second agent out. Fails as blocked where another agent has it.
Result<io::Fd> claim_state_folder(const io::Path& folder);

/// Gives the lock that shows that an agent is running.
Result<io::Fd> claim_run_folder(const io::Path& folder);

/// Whether an agent has that run folder now. Anyone may ask.
bool agent_is_running(const config::Config& config);

/// What the agent last published.
Result<json::Value> read_status_file(const config::Config& config);

}  // namespace lastcall::daemon
