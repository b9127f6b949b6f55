#include "lastcall/doctor/policy.hpp"

#include "lastcall/aws/ecs.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

constexpr Duration patience = 3s;

Task<> learn_from_aws(workload::Host& host, Reach& reach) {
  const auto self = co_await host.instance.identity();
  if (!self) co_return;
  if (reach.region == "*") reach.region = self->region;
  if (!self->account.empty()) reach.account = self->account;
  if (reach.group == "*") {
    // The role may well have no permission yet, which is what this policy is for.
    const auto tagged = co_await host.instance.imds().text("meta-data/tags/instance/aws:autoscaling:groupName");
    if (tagged && !tagged->empty()) reach.group = *tagged;
    const auto described = co_await host.autoscaling.group_name();
    if (described && *described) reach.group = **described;
  }
  if (reach.group == "*" || !reach.target_groups.empty() || host.config.load_balancer.enabled == config::Enabled::no)
    co_return;
  if (const auto attached = co_await host.autoscaling.target_groups(reach.group)) reach.target_groups = *attached;
}

Task<> learn_cluster(workload::Host& host, Reach& reach) {
  const auto ecs = workload::make_ecs(host);
  const core::YesNo present = co_await ecs->present();
  if (present == core::YesNo::no) co_return;
  reach.ecs_cluster = "*";
  const auto registration = co_await aws::ecs::registration(host.http, host.config.ecs.agent_endpoint);
  if (registration) reach.ecs_cluster = io::after_last(registration->cluster, '/');
}

}  // namespace

Task<Reach> learn_reach(workload::Host& host, std::optional<std::string> group) {
  Reach reach{.group = group.value_or("*"), .target_groups = host.config.load_balancer.target_groups};
  if (std::string region = host.instance.environment().region(); !region.empty()) reach.region = std::move(region);
  co_await io::race(io::all(learn_cluster(host, reach), learn_from_aws(host, reach)), io::sleep(patience));
  co_return reach;
}

json::Value policy(const config::Config& config, const Reach& reach, bool with_doctor) {
  using Names = std::vector<std::string>;
  json::array statements;
  const auto allow = [&](std::string_view sid, const Names& actions, const Names& resources) {
    statements.push_back(
        {{"Sid", sid}, {"Effect", "Allow"}, {"Action", json::from(actions)}, {"Resource", json::from(resources)}});
  };
  const auto arn = [&](std::string_view service, std::string_view resource) {
    return Names{fmt::format("arn:{}:{}:{}:{}:{}", aws::partition_of(reach.region).name, service, reach.region,
                             reach.account, resource)};
  };
  const Names anything{"*"};  // Describe calls cannot be narrowed

  allow("FindOwnGroup", {"autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLifecycleHooks"}, anything);
  if (!config.core.lifecycle_hooks.empty()) {
    allow("HoldOwnLifecycleHooks",
          {"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"},
          arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/" + reach.group));
  }
  if (config.load_balancer.enabled != config::Enabled::no) {
    allow("FindTargets", {"autoscaling:DescribeAutoScalingGroups", "elasticloadbalancing:DescribeTargetHealth"},
          anything);
    allow("LeaveTargetGroups", {"elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"},
          reach.target_groups.empty() ? arn("elasticloadbalancing", "targetgroup/*") : reach.target_groups);
  }
  if (const auto& cluster = reach.ecs_cluster) {
    allow("DrainContainerInstance", {"ecs:DescribeContainerInstances", "ecs:UpdateContainerInstancesState"},
          arn("ecs", fmt::format("container-instance/{}/*", *cluster)));
    allow("StopTasks", {"ecs:StopTask"}, arn("ecs", fmt::format("task/{}/*", *cluster)));
  }
  if (with_doctor) {
    allow("Doctor",
          {"autoscaling:DescribeAutoScalingGroups", "ec2:DescribeFleets", "ec2:DescribeSpotFleetRequests",
           "ec2:DescribeTags", "ec2:GetInstanceTypesFromInstanceRequirements"},
          anything);
  }
  return {{"Version", "2012-10-17"}, {"Statement", std::move(statements)}};
}

}  // namespace lastcall::doctor
