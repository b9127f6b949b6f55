#pragma once

#include "lastcall/core/facts.hpp"
#include "lastcall/core/result.hpp"

namespace lastcall::daemon {

inline constexpr int journal_version = 1;

std::string encode_journal(const core::Facts& facts);

/// Unknown fields are ignored, and missing ones keep their defaults.
Result<core::Facts> decode_journal(std::string_view text);

}  // namespace lastcall::daemon
