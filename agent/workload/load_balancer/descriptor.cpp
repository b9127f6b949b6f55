#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/workload/load_balancer/load_balancer.hpp"
#include "lastcall/workload/load_balancer/targets.hpp"

namespace lastcall::workload::load_balancer {
namespace {

Result<> check_arns(const std::vector<std::string>& arns) {
  const auto is_arn = [](const std::string& arn) {
    return arn.starts_with("arn:") && arn.find(":targetgroup/") != std::string::npos;
  };
  return config::require(std::ranges::all_of(arns, is_arn),
                         "ARNs such as arn:aws:elasticloadbalancing:REGION:ACCOUNT:targetgroup/NAME/ID");
}

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.loop, clients.api, config.section<Settings>());
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  const auto settings = config.section<Settings>();
  Findings findings;
  Result<std::vector<std::string>> arns = settings.target_groups;
  if (arns->empty()) {
    aws::AutoScaling autoscaling{clients.api};
    const auto member = co_await autoscaling.describe_instance();
    if (!member || !*member) co_return findings;  // the check of the group says why
    arns = co_await autoscaling.target_groups((*member)->group);
  }
  if (!arns) {
    findings.push_back(permission_finding("autoscaling:DescribeAutoScalingGroups", arns.error(),
                                          settings.optional() ? Grade::skip : Grade::fail,
                                          "the group's target groups cannot be found, or left"));
  }
  if (!arns || arns->empty()) co_return findings;

  // No instance has this id, so the call changes nothing. RegisterTargets has no such safe form.
  const std::vector<aws::elb::Target> unused{{arns->front(), "i-00000000000000000", 1}};
  const auto described = co_await own_targets(clients.api, arns->front());
  const auto deregistered = co_await aws::elb::deregister(clients.api, unused);
  const std::string_view cost = "requests keep coming to a host that is going away";
  findings.push_back(
      permission_finding("elasticloadbalancing:DescribeTargetHealth", without_value(described), Grade::fail, cost));
  findings.push_back(permission_finding("elasticloadbalancing:DeregisterTargets", deregistered, Grade::fail, cost));
  co_return findings;
}

Task<Permissions> permissions(Clients& clients, const config::Config& config, const PolicyScope& scope) {
  const auto settings = config.section<Settings>();
  Permissions needed;
  if (settings.enabled == config::Enabled::no) co_return needed;
  std::vector<std::string> arns = settings.target_groups;
  if (arns.empty() && scope.on_ec2 && scope.group != "*") {
    aws::AutoScaling autoscaling{clients.api};
    const auto attached = co_await io::within(PolicyScope::lookup_timeout, autoscaling.target_groups(scope.group));
    if (attached) arns = *attached;
  }
  if (arns.empty()) arns.push_back(scope.arn("elasticloadbalancing", "targetgroup/*"));
  needed.push_back(
      {"FindTargets", {"autoscaling:DescribeAutoScalingGroups", "elasticloadbalancing:DescribeTargetHealth"}});
  needed.push_back(
      {"LeaveTargetGroups", {"elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"}, arns});
  co_return needed;
}

}  // namespace

Descriptor descriptor() {
  using config::section_key;
  return {.name = workload_name,
          .keys = {section_key("load_balancer.enabled", &Settings::enabled),
                   section_key("load_balancer.target_groups", &Settings::target_groups, check_arns)},
          .create = create,
          .check = check,
          .permissions = permissions};
}

}  // namespace lastcall::workload::load_balancer
