#pragma once

#include "lastcall/core/settings.hpp"
#include "lastcall/doctor/capacity.hpp"
#include "lastcall/workload/finding.hpp"

namespace lastcall::doctor {

/// Judges how a group or a fleet is set up: one finding under each id. It does no I/O.
workload::Findings audit(const Capacity& capacity, const core::Settings& settings);

/// The same ids, each skipped for this reason.
workload::Findings skip_audit(const std::string& why, const std::string& fix);

}  // namespace lastcall::doctor
