#pragma once

#include "lastcall/config/keys.hpp"

namespace lastcall::config {

/// Applies the defaults, then the file, then config.d/*.toml beside it, then each "section.key=value".
/// It never fails: whatever is wrong is skipped, and listed in `errors`.
Config load(const Keys& keys, const std::optional<io::Path>& file, const std::vector<std::string>& overrides);

/// Applies one file's text over `config`.
void apply_text(const Keys& keys, Config& config, std::string_view text, const std::string& source);

}  // namespace lastcall::config
