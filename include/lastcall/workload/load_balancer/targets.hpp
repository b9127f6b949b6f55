#pragma once

#include <set>

#include "lastcall/aws/elb.hpp"
#include "lastcall/workload/events.hpp"

// Load balancer targets: as the core's items, and in the undo record, which lists those that the agent deregistered.
namespace lastcall::workload::load_balancer {

using Targets = std::set<aws::elb::Target>;

/// This instance's registered targets in one target group.
Task<Result<std::vector<aws::elb::TargetHealth>>> own_targets(aws::Api& api, std::string arn);

Targets recorded_targets(const WorkloadEvents& events);
void update_recorded_targets(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets, bool removed);

std::map<std::string, std::vector<aws::elb::Target>> by_group(const Targets& targets);

/// A target that is still draining at the end is no failure: the default delay outlasts a Spot notice.
core::Item target_item(const aws::elb::Target& target, const std::string& state);

}  // namespace lastcall::workload::load_balancer
