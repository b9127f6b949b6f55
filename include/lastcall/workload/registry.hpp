#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload {

/// Every kind of workload.
const std::vector<Descriptor>& descriptors();

/// Every configuration key: the agent's and the workloads'.
const config::Keys& config_keys();

Workloads create_all(Clients& clients, const config::Config& config);

}  // namespace lastcall::workload
