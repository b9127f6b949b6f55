#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/json.hpp"

// The `[hook.NAME]` tables. An error disables its hook, which might otherwise run without its `user`.
namespace lastcall::config {

Result<> check_hook_name(std::string_view name);

Result<> set_hook_field(HookTable& table, std::string_view field, const json::Value& value);

/// Keeps the first error.
void disable_hook(Config& config, const std::string& name, const std::string& error);

/// For a file that is skipped as a whole: the hooks that its lines seem to be about.
std::vector<std::string> hooks_named_in(std::string_view text);

/// Checks what can be told only once every file has been read, and adds to `errors`.
void check_hook_tables(Config& config);

json::Value show_hook_tables(const Config& config);

}  // namespace lastcall::config
