#pragma once

#include "lastcall/report/terminal.hpp"

// The status, as text for people.
namespace lastcall::report {

/// `lastcall status`, from the object that `status --json` prints.
std::string render_status(const json::Value& status, const Terminal& terminal, std::size_t max_rows = SIZE_MAX);

/// The command that restarts the agent once its hook scripts have ended.
std::string restart_fix();

/// The command that makes the agent run what the configuration's files say.
std::string stale_config_fix(const json::Value& status);

/// The outcome and each problem.
std::string render_outcome(const json::Value& status, const Terminal& terminal);

}  // namespace lastcall::report
