#include "lastcall/workload/allocations/items.hpp"

namespace lastcall::workload::allocations {
namespace {

std::string reason_to_stay(const nomad::Allocation& allocation) {
  if (allocation.leaving) return "";
  if (allocation.is_system()) return "Nomad stops a system job after the others";
  if (allocation.type == "batch") return "Nomad lets a batch job run until the drain's deadline";
  return "Nomad moves it when its job's migrate block allows";
}

}  // namespace

std::string title(const nomad::Allocation& allocation) { return "allocation " + allocation.name; }

Duration longest_grace(const std::vector<nomad::Allocation>& allocations) {
  Duration longest{};
  for (const nomad::Allocation& each : allocations) {
    if (each.active && !each.leaving) longest = std::max(longest, each.grace);
  }
  return longest;
}

std::vector<core::Item> items_of(const std::vector<nomad::Allocation>& allocations, Duration longest) {
  std::vector<core::Item> items;
  for (const nomad::Allocation& each : allocations) {
    if (!each.active) continue;
    items.push_back({.id = each.id,
                     .name = title(each),
                     .grace = each.grace,
                     .wave = each.is_system() ? 1 : 0,
                     .forceable = true,
                     .fixed_grace = true,
                     .leaving = each.leaving,
                     .force_margin = signal_time + longest - std::min(longest, each.grace),
                     .blocker = reason_to_stay(each)});
  }
  return items;
}

}  // namespace lastcall::workload::allocations
