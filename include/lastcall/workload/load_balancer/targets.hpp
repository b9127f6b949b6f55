#pragma once

#include <set>

#include "lastcall/aws/elb.hpp"
#include "lastcall/workload/events.hpp"

// Load balancer targets: as the core's items, and in the undo record, which lists those that the agent deregistered.
namespace lastcall::workload::load_balancer {

using Targets = std::set<aws::elb::Target>;

/// What a target group has unless it is changed.
inline constexpr Duration default_deregistration_delay = 300s;

/// For a group with ELB health checks.
inline constexpr std::string_view replacement_warning =
    "the group has ELB health checks, so it will probably replace an instance that a manual, maintenance or rebalance "
    "drain has deregistered";

/// This instance's registered targets in one target group.
Task<Result<std::vector<aws::elb::TargetHealth>>> own_targets(aws::Api& api, std::string arn);

/// What a drain would do about these target groups. A target's `grace` is its deregistration delay.
Task<Result<core::Preview>> preview_targets(aws::Api& api, std::vector<std::string> arns);

/// "target groups web, api"
std::string describe_groups(const std::vector<std::string>& arns);

Targets recorded_targets(const WorkloadEvents& events);
void add_to_record(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets);
void drop_from_record(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets);
std::string merge_records(const std::string& older, const std::string& newer);

std::map<std::string, std::vector<aws::elb::Target>> by_group(const Targets& targets);

/// A target that is still draining at the end is no failure: the default delay outlasts a Spot notice.
core::Item target_item(const aws::elb::Target& target, const std::string& state);

}  // namespace lastcall::workload::load_balancer
