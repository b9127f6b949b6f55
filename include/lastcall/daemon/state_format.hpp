#pragma once

#include "lastcall/core/persistent_state.hpp"
#include "lastcall/core/result.hpp"

namespace lastcall::daemon {

inline constexpr int state_version = 1;

std::string encode_state(const core::PersistentState& persistent);

/// Unknown fields are ignored, and missing ones keep their defaults.
Result<core::PersistentState> decode_state(std::string_view text);

}  // namespace lastcall::daemon
