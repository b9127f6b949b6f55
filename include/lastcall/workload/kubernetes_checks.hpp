#pragma once

#include "lastcall/workload/own_node.hpp"

// Looks at what a drain of the Node would meet, and changes nothing.
namespace lastcall::workload {

/// The pods that a drain would move, each with the budget that would block it now.
Task<Result<std::vector<core::Item>>> survey_pods(Host& host, OwnNode& node);

Task<Findings> examine_kubernetes(Host& host, OwnNode& own);

}  // namespace lastcall::workload
