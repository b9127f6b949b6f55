#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::doctor {

/// Learns what it can in a few seconds, beyond what `given` has. Off EC2 that is only the region.
Task<workload::PolicyScope> find_policy_scope(workload::Clients& clients, workload::PolicyScope given);

/// The least that a configuration needs.
Task<workload::Permissions> find_permissions(workload::Clients& clients, const config::Config& config,
                                             workload::PolicyScope scope, bool with_doctor);

json::Value to_policy(const workload::Permissions& permissions);

/// How to give the instance's role what it lacks.
Task<std::string> policy_fix(workload::Clients& clients, const config::Config& config);

}  // namespace lastcall::doctor
