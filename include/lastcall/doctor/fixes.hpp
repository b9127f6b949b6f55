#pragma once

#include "lastcall/doctor/capacity.hpp"

// AWS CLI commands that change a group or a fleet.
namespace lastcall::doctor {

/// " --region NAME", as a group of the same name may be in the region where the command is pasted.
std::string region_option(const Capacity& capacity);

std::string group_command(const Capacity& capacity, std::string_view command, std::string_view options);
std::string update_command(const Capacity& capacity, std::string_view options);

/// The group's mixed instances policy, as a request takes it.
json::object mixed_policy(const Capacity& capacity);

/// Always with the whole policy, so that no part of it falls back to a default, such as all On-Demand.
std::string mixed_policy_command(const Capacity& capacity, const json::object& policy);

/// Advice, for a setting that a fleet takes only when it is created.
std::string recreate_advice(std::string_view with);

}  // namespace lastcall::doctor
