#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::doctor {

using workload::Clients;
using workload::Finding;
using workload::Findings;
using workload::Grade;

/// Runs every check concurrently, and changes nothing. With `group` it checks only that group, from any machine.
Task<Findings> run_checks(Clients& clients, const config::Config& config, std::optional<std::string> group);

// Its parts.

Finding check_configuration(const config::Config& config);
Findings check_hooks(const io::Path& hooks_dir);
Finding check_service(const config::Config& config);
Findings check_other_handlers();
Task<Findings> check_metadata(aws::Instance& instance);

/// The group or fleet, and the permissions that its lifecycle hooks need. `idle` says that a drain has nothing to do.
Task<Findings> check_own_capacity(aws::Api& api, const config::Config& config, bool ecs, bool idle);
Task<Findings> check_named_group(aws::Api& api, const config::Config& config, std::string group);

}  // namespace lastcall::doctor
