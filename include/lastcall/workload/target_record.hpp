#pragma once

#include <set>

#include "lastcall/aws/elb.hpp"
#include "lastcall/workload/workload.hpp"

// How the core knows load balancer targets: as items, and in the undo record of those that were deregistered.
namespace lastcall::workload {

using Targets = std::set<aws::elb::Target>;

Targets recorded_targets(const WorkloadEvents& events);
void amend_targets(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets, bool removed);

std::map<std::string, std::vector<aws::elb::Target>> by_group(const Targets& targets);

/// A target that is still draining at the end is no failure: the default delay outlasts a Spot notice.
core::Item target_item(const aws::elb::Target& target, const std::string& state);

}  // namespace lastcall::workload
