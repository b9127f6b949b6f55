#pragma once

#include "lastcall/doctor/audit.hpp"

// The checks that make up `audit`. Each returns a finding with no id.
namespace lastcall::doctor {

using workload::Finding;
using workload::Grade;

// In audit_spot.cpp.
Finding audit_rebalancing(const Capacity& capacity, const core::Settings& settings);
Finding audit_strategy(const Capacity& capacity, const core::Settings& settings);

Finding audit_max_price(const Capacity& capacity, const core::Settings& settings);

// In audit_diversity.cpp.
Finding audit_diversity(const Capacity& capacity, const core::Settings& settings);

// In audit_group.cpp.
Finding audit_size(const Capacity& capacity, const core::Settings& settings);
Finding audit_termination_hook(const Capacity& capacity, const core::Settings& settings);
Finding audit_launch_hook(const Capacity& capacity, const core::Settings& settings);
Finding audit_maintenance_policy(const Capacity& capacity, const core::Settings& settings);

Finding passed(std::string message);
Finding warning(std::string message, std::string_view cli, std::string_view terraform);
Finding skipped(std::string_view what, const Failure& failure);
Finding not_spot(const Capacity& capacity);

}  // namespace lastcall::doctor
