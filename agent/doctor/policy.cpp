#include "lastcall/doctor/policy.hpp"

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::doctor {
namespace {

using workload::Permissions;
using workload::PolicyScope;

Task<> narrow_by_instance(workload::Clients& clients, PolicyScope& scope) {
  const auto self = co_await clients.instance.identity();
  if (!self) co_return;
  scope.on_ec2 = true;
  if (scope.region == "*") scope.region = self->region;
  if (!self->account.empty()) scope.account = self->account;
  if (scope.group != "*") co_return;
  // The tag needs no permission, and a role that is waiting for this policy may have none.
  const auto tagged = co_await clients.instance.imds().text("meta-data/tags/instance/aws:autoscaling:groupName");
  if (tagged && !tagged->empty()) scope.group = *tagged;
  aws::AutoScaling autoscaling{clients.api};
  const auto member = co_await autoscaling.describe_instance();
  if (member && *member) scope.group = (*member)->group;
}

Permissions lifecycle_permissions(const config::Config& config, const PolicyScope& scope) {
  Permissions needed{
      {"FindOwnGroup", {"autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLifecycleHooks"}}};
  if (config.core.lifecycle_hooks.empty()) return needed;
  needed.push_back({"HoldOwnLifecycleHooks",
                    {"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"},
                    {scope.arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/" + scope.group)}});
  return needed;
}

Permissions doctor_permissions() {
  return {{"Doctor",
           {"autoscaling:DescribeAutoScalingGroups", "ec2:DescribeFleets", "ec2:DescribeSpotFleetRequests",
            "ec2:DescribeTags", "ec2:GetInstanceTypesFromInstanceRequirements"}}};
}

json::Value to_policy(const std::vector<Permissions>& parts) {
  json::array statements;
  for (const Permissions& part : parts) {
    for (const auto& [id, actions, resources] : part)
      statements.push_back(
          {{"Sid", id}, {"Effect", "Allow"}, {"Action", json::from(actions)}, {"Resource", json::from(resources)}});
  }
  return {{"Version", "2012-10-17"}, {"Statement", std::move(statements)}};
}

}  // namespace

Task<PolicyScope> find_policy_scope(workload::Clients& clients, std::optional<std::string> group) {
  PolicyScope scope{.group = group.value_or("*")};
  if (std::string region = clients.instance.environment().region(); !region.empty()) scope.region = std::move(region);
  co_await io::race(narrow_by_instance(clients, scope), io::sleep(PolicyScope::lookup_timeout));
  co_return scope;
}

Task<json::Value> policy(workload::Clients& clients, const config::Config& config, PolicyScope scope,
                         bool with_doctor) {
  std::vector<Task<Permissions>> lookups;
  for (const workload::Descriptor& descriptor : workload::descriptors()) {
    if (descriptor.permissions) lookups.push_back(descriptor.permissions(clients, config, scope));
  }
  std::vector<Permissions> parts = co_await io::gather(std::move(lookups));
  parts.insert(parts.begin(), lifecycle_permissions(config, scope));
  if (with_doctor) parts.push_back(doctor_permissions());
  co_return to_policy(parts);
}

}  // namespace lastcall::doctor
