#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lastcall::config {

/// The valid name that `name` is probably a misspelling of. None if all are far off.
std::optional<std::string_view> nearest(std::string_view name, const std::vector<std::string_view>& valid);

/// "did you mean a?", or else "choose from a, b, c".
std::string suggest(std::string_view name, const std::vector<std::string_view>& valid);

}  // namespace lastcall::config
