#pragma once

#include <cstdint>

#include "lastcall/core/time.hpp"

// What the host says about time.
namespace lastcall::io {

/// The host's own clocks, uncorrected.
Timestamp now();

/// The clock of timers. It stops while the host is hibernated.
using SteadyTime = std::chrono::steady_clock::time_point;
SteadyTime steady_now();

/// How long the host has been hibernated since it booted.
Duration time_asleep();

/// Changes with each boot.
std::string boot_id();

/// Differs between hosts that start at the same moment, so that their jitter differs.
std::uint32_t random_seed();

}  // namespace lastcall::io
