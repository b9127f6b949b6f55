#include "lastcall/doctor/policy.hpp"

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/aws/eventbridge.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::doctor {
namespace {

using workload::Permissions;
using workload::PolicyScope;

Task<> narrow_by_instance(workload::Clients& clients, PolicyScope& scope) {
  const auto self = co_await clients.instance.identity();
  if (!self) co_return;
  if (scope.region == "*") scope.region = self->region;
  if (!self->account.empty()) scope.account = self->account;
  if (scope.group != "*") co_return;
  // The tag needs no permission, and a role that is waiting for this policy may have none.
  const auto tagged = co_await clients.instance.imds().text("meta-data/tags/instance/aws:autoscaling:groupName");
  if (tagged && !tagged->empty()) scope.group = *tagged;
  aws::AutoScaling autoscaling{clients.api};
  const auto member = co_await autoscaling.describe_instance();
  if (member && *member) scope.group = (*member)->group;
  scope.in_no_group = member && scope.group == "*";
}

Permissions lifecycle_permissions(const config::Config& config, const PolicyScope& scope) {
  Permissions needed{
      {"FindOwnGroup", {"autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLifecycleHooks"}}};
  if (config.core.lifecycle_hooks.empty() || scope.in_no_group) return needed;
  needed.push_back({"HoldOwnLifecycleHooks",
                    {"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"},
                    {scope.arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/" + scope.group)},
                    scope.group == "*" ? "the group is not known; name it with --group" : ""});
  return needed;
}

Permissions event_bus_permissions(const std::string& bus, const PolicyScope& scope, bool with_doctor) {
  if (bus.empty()) return {};
  const std::string arn = bus.starts_with("arn:") ? bus : scope.arn("events", "event-bus/" + bus);
  // Without the condition, a host could set off any rule that matches custom events.
  Permissions needed{{.id = "SendReports",
                      .actions = {"events:PutEvents"},
                      .resources = {arn},
                      .conditions = {{"events:source", std::string{aws::eventbridge::source}}}}};
  if (with_doctor) needed.push_back({"FindEventBus", {"events:DescribeEventBus"}, {arn}});
  return needed;
}

Permissions doctor_permissions() {
  return {{"Doctor",
           {"autoscaling:DescribeAutoScalingGroups", "ec2:DescribeFleets", "ec2:DescribeInstanceTypes",
            "ec2:DescribeSpotFleetRequests", "ec2:DescribeTags", "ec2:GetInstanceTypesFromInstanceRequirements"}}};
}

/// One for each group, because putting a policy replaces the one of that name, and groups may share a role.
std::string policy_name(const std::string& group) {
  constexpr std::size_t max_length = 128;
  std::string name = group == "*" ? "lastcall-policy" : "lastcall-policy-" + group;
  std::ranges::replace_if(name, [](char c) { return !io::made_of({&c, 1}, "+=,.@_-"); }, '_');
  return name.substr(0, max_length);
}

}  // namespace

Task<PolicyScope> find_policy_scope(workload::Clients& clients, PolicyScope given) {
  if (std::string region = clients.instance.environment().region(); !region.empty()) given.region = std::move(region);
  co_await io::race(narrow_by_instance(clients, given), io::sleep(PolicyScope::lookup_timeout));
  co_return given;
}

Task<Permissions> find_permissions(workload::Clients& clients, const config::Config& config, PolicyScope scope,
                                   bool with_doctor) {
  std::vector<Task<Permissions>> lookups;
  for (const workload::Descriptor& descriptor : workload::descriptors()) {
    if (descriptor.permissions) lookups.push_back(descriptor.permissions(clients, config, scope));
  }
  const std::vector<Permissions> parts = co_await io::gather(std::move(lookups));
  Permissions all = lifecycle_permissions(config, scope);
  for (const Permissions& part : parts) std::ranges::copy(part, std::back_inserter(all));
  std::ranges::copy(event_bus_permissions(config.event_bus, scope, with_doctor), std::back_inserter(all));
  if (with_doctor) std::ranges::copy(doctor_permissions(), std::back_inserter(all));
  co_return all;
}

json::Value to_policy(const Permissions& permissions) {
  json::array statements;
  for (const workload::Permission& each : permissions) {
    json::object statement{{"Sid", each.id},
                           {"Effect", "Allow"},
                           {"Action", json::from(each.actions)},
                           {"Resource", json::from(each.resources)}};
    if (!each.conditions.empty())
      statement["Condition"] = json::object{{"StringEquals", config::show(each.conditions)}};
    statements.push_back(std::move(statement));
  }
  return {{"Version", "2012-10-17"}, {"Statement", std::move(statements)}};
}

Task<std::string> policy_fix(workload::Clients& clients, const config::Config& config) {
  const auto role = co_await clients.instance.role_name();
  if (!role || !clients.instance.uses_role()) co_return "# allow the agent's credentials what `lastcall policy` prints";
  const PolicyScope nothing_given;
  const PolicyScope scope = co_await find_policy_scope(clients, nothing_given);
  const std::optional<io::Path> file = config.source.value_or(config::Source{}).file;
  co_return fmt::format(
      "lastcall policy{0} > lastcall-policy.json\n"
      "# with credentials that may change IAM. Then run doctor again, as more may now be found\n"
      "aws iam put-role-policy --role-name {1} --policy-name {2} --policy-document file://lastcall-policy.json\n{3}",
      file ? " --config " + io::shell_quote(*file) : "", io::shell_quote(*role), policy_name(scope.group),
      workload::comment(fmt::format("Terraform\nresource \"aws_iam_role_policy\" \"lastcall\" {{\n  role   = \"{}\"\n"
                                    "  policy = file(\"lastcall-policy.json\")\n}}",
                                    *role)));
}

}  // namespace lastcall::doctor
