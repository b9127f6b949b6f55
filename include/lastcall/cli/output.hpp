#pragma once

#include "lastcall/cli/commands.hpp"
#include "lastcall/report/terminal.hpp"

namespace lastcall::cli {

const report::Terminal& terminal();
void print(std::string_view text);
void print_json(const json::Value& value);

/// Writes to standard error, and returns `exit`.
Exit print_error(std::string_view message, Exit exit = Exit::failed);

}  // namespace lastcall::cli
