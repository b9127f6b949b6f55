#pragma once

#include "lastcall/core/settings.hpp"
#include "lastcall/doctor/capacity.hpp"
#include "lastcall/workload/finding.hpp"

namespace lastcall::doctor {

/// Checks how a group or a fleet is set up, with one finding for each check. It does no I/O.
workload::Findings audit(const Capacity& capacity, const core::Settings& settings);

/// The same ids, each skipped for this reason.
workload::Findings skip_audit(const std::string& why, bool needs_policy = false);

}  // namespace lastcall::doctor
