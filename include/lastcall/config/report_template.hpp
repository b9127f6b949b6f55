#pragma once

#include <functional>
#include <vector>

#include "lastcall/core/result.hpp"

// The text of a webhook's header, or of a string in its body: "{field}" stands for that field of the report, and "{{"
// and "}}" for a brace.
namespace lastcall::config {

/// The fields that a template may name, besides "labels.NAME".
const std::vector<std::string_view>& report_fields();

/// Replaces each field with what `value_of` gives for its name. The text is a secret, so a failure does not quote it.
Result<std::string> fill_template(std::string_view text, const std::function<std::string(std::string_view)>& value_of);

}  // namespace lastcall::config
