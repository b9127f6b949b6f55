#pragma once

#include "lastcall/workload/kubernetes/own_node.hpp"

// Finds out what a drain of the Node would run into, without changing anything.
namespace lastcall::workload::kubernetes {

/// The pods that a drain would move, each with the budget that would block it now.
Task<Result<core::Preview>> dry_run_evictions(OwnNode& node, const Settings& settings);

/// For `doctor`.
Task<Findings> check_node(OwnNode& own, const Settings& settings, Duration reserve);

}  // namespace lastcall::workload::kubernetes
