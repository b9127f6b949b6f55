#pragma once

#include <map>
#include <string_view>

namespace lastcall::fuzz {

/// Each reads outside bytes, and then uses what it read as the agent would. It aborts where a rule is broken.
const std::map<std::string_view, void (*)(std::string_view)>& targets();

}  // namespace lastcall::fuzz
