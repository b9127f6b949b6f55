#pragma once

#include "lastcall/doctor/capacity.hpp"

// AWS CLI commands that change a group or a fleet.
namespace lastcall::doctor {

std::string group_command(const Capacity& capacity, std::string_view command, std::string_view options);
std::string update_command(const Capacity& capacity, std::string_view options);

/// Sets one JSON member of the group's InstancesDistribution.
std::string distribution_command(const Capacity& capacity, std::string_view member);

/// For a setting that a fleet takes only when it is created.
std::string recreate_command(const Capacity& capacity, std::string_view with);

}  // namespace lastcall::doctor
