#pragma once

#include "lastcall/workload/workload.hpp"

namespace lastcall::doctor {

using workload::Finding;
using workload::Findings;
using workload::Grade;

/// Every check, side by side. It changes nothing. With `group` it is about that group alone, from any machine.
Task<Findings> examine(workload::Host& host, const workload::Workloads& workloads, std::optional<std::string> group);

// Its parts.

Finding check_configuration(const config::Config& config);
Findings check_hooks(const io::Path& hooks_dir);
Finding check_service(const config::Config& config);
Findings check_other_handlers();
Task<Findings> check_metadata(workload::Host& host);

/// The group or fleet, and the permissions that its lifecycle hooks need. `idle` says that a drain has nothing to do.
Task<Findings> check_own_capacity(workload::Host& host, bool ecs, bool idle);
Task<Findings> check_named_group(workload::Host& host, std::string group);

}  // namespace lastcall::doctor
