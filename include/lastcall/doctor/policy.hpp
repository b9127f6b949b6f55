#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::doctor {

/// Learns what it can in a few seconds. Off EC2 that is only the region and the given group.
Task<workload::PolicyScope> find_policy_scope(workload::Clients& clients, std::optional<std::string> group);

/// The least IAM policy for a configuration.
Task<json::Value> policy(workload::Clients& clients, const config::Config& config, workload::PolicyScope scope,
                         bool with_doctor);

}  // namespace lastcall::doctor
