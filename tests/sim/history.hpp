#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lastcall::sim {

/// Plays the random history of this seed. Gives the promise that it broke, if any; with `told`, after all that
/// happened.
std::optional<std::string> play_history(std::uint32_t seed, bool told);

}  // namespace lastcall::sim
