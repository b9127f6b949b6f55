#pragma once

#include "lastcall/core/workload.hpp"
#include "lastcall/nomad/objects.hpp"

namespace lastcall::workload::allocations {

/// From a drain's deadline to the signals: Nomad's drainer, its scheduler and the client each batch their work.
inline constexpr Duration signal_time = 3s;

std::string title(const nomad::Allocation& allocation);

/// The longest grace among those that have not been told to stop.
Duration longest_grace(const std::vector<nomad::Allocation>& allocations);

/// The active allocations. A drain has one deadline for all, so each is forced when one with `longest` grace must be.
std::vector<core::Item> items_of(const std::vector<nomad::Allocation>& allocations, Duration longest);

}  // namespace lastcall::workload::allocations
