#pragma once

#include "lastcall/config/keys.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::config {

/// Applies the defaults, then the file, then config.d/*.toml beside it, then each "section.key=value".
/// It never fails: whatever is wrong is skipped, and listed in `errors`.
Config load(const Keys& keys, const Source& source);

/// The defaults and each "section.key=value", with no file.
Config from_overrides(const Keys& keys, const std::vector<std::string>& overrides);

/// The names of the keys whose values differ, or that only one of the two sets.
std::vector<std::string> changed_keys(const Keys& keys, const Config& before, const Config& after);

/// The differences that a reload cannot apply: the folders' keys, and the environment file.
std::vector<std::string> needs_restart(const Config& running, const Config& next);

/// Applies one file's text over `config`.
void apply_text(const Keys& keys, Config& config, std::string_view text, const std::string& source);

}  // namespace lastcall::config
