#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/core/window.hpp"
#include "lastcall/io/text.hpp"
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

/// The deregistration delay matters only where a Spot notice can come.
Task<> check_delays(aws::Api& api, std::vector<std::string> arns, Duration reserve, Findings& findings) {
  const auto life_cycle = co_await api.instance().life_cycle();
  if (life_cycle && *life_cycle != "spot") co_return;
  const Duration room = core::spot_cutoff(reserve);
  Finding finding{"deregistration-delay", Grade::ok, "every target group's fits a Spot notice"};
  std::vector<std::string> slow;
  for (const std::string& arn : arns) {
    const auto delay = co_await aws::elb::deregistration_delay(api, arn);
    if (!delay) {
      co_return findings.push_back(permission_finding("elasticloadbalancing:DescribeTargetGroupAttributes",
                                                      delay.error(), Grade::skip,
                                                      "the deregistration delay is unknown"));
    }
    if (*delay <= room) continue;
    slow.push_back(fmt::format("{} ({})", aws::elb::group_name(arn), to_text(*delay)));
    finding.fix += fmt::format(
        "\naws elbv2 modify-target-group-attributes --region {} --target-group-arn {} --attributes "
        "Key=deregistration_delay.timeout_seconds,Value={}",
        io::shell_quote(io::split(arn + ":::", ':').at(3)), io::shell_quote(arn), core::spot_warning / 2 / 1s);
  }
  if (!slow.empty()) {
    finding.grade = Grade::warn;
    finding.message = fmt::format(
        "the delay of {} outlasts a Spot notice, so requests are cut off, and `drain` hooks and units "
        "wait for half of it",
        io::some_of(slow));
    finding.fix.insert(0,
                       "# if no request takes over a minute; a shorter delay gives `drain` hooks and units more time");
  }
  findings.push_back(std::move(finding));
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  const auto settings = config.section<Settings>();
  aws::AutoScaling autoscaling{clients.api};
  Result<aws::LoadBalancing> attached = aws::LoadBalancing{};
  // If there is no group, or it is not found, the check of the group says so.
  if (const auto member = co_await autoscaling.describe_instance(); member && *member)
    attached = co_await autoscaling.load_balancing((*member)->group);

  Findings findings;
  if (!attached && settings.target_groups.empty()) {
    findings.push_back(permission_finding("autoscaling:DescribeAutoScalingGroups", attached.error(),
                                          settings.optional() ? Grade::skip : Grade::fail,
                                          "the group's target groups cannot be found, or left"));
    co_return findings;
  }
  const std::vector<std::string> arns =
      settings.target_groups.empty() ? attached->target_groups : settings.target_groups;
  if (arns.empty()) co_return findings;

  // No instance has this id, so the call changes nothing. RegisterTargets has no such safe form.
  const std::vector<aws::elb::Target> unused{{arns.front(), "i-00000000000000000", 1}};
  const auto described = co_await own_targets(clients.api, arns.front());
  const auto deregistered = co_await aws::elb::deregister(clients.api, unused);
  const std::string_view cost = "requests keep coming to a host that is going away";
  findings.push_back(
      permission_finding("elasticloadbalancing:DescribeTargetHealth", without_value(described), Grade::fail, cost));
  findings.push_back(permission_finding("elasticloadbalancing:DeregisterTargets", deregistered, Grade::fail, cost));

  co_await check_delays(clients.api, arns, config.core.reserve, findings);
  if (attached && attached->elb_health_checks) {
    findings.push_back({"elb-health-checks", Grade::warn, std::string{replacement_warning},
                        "# to keep such an instance, put it in Standby before the drain. A Spot notice or a scale-in "
                        "is not affected"});
  }
  co_return findings;
}

Task<Permissions> permissions(Clients& clients, const config::Config& config, const PolicyScope& scope) {
  const auto settings = config.section<Settings>();
  if (settings.enabled == config::Enabled::no) co_return Permissions{};

  Permission leave{"LeaveTargetGroups",
                   {"elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"},
                   settings.target_groups};
  if (leave.resources.empty() && !scope.in_no_group) {
    Result<aws::LoadBalancing> attached = fail(Cause::absent, "no group is known");
    aws::AutoScaling autoscaling{clients.api};
    if (scope.group != "*")
      attached = co_await io::within(PolicyScope::lookup_timeout, autoscaling.load_balancing(scope.group));
    if (attached) {
      leave.resources = attached->target_groups;
    } else {
      leave.resources.push_back(scope.arn("elasticloadbalancing", "targetgroup/*"));
      leave.unknown = fmt::format("the target groups are not known ({}); name them in load_balancer.target_groups",
                                  attached.error().message);
    }
  }
  Permissions needed;
  needed.push_back({"FindTargets",
                    {"autoscaling:DescribeAutoScalingGroups", "elasticloadbalancing:DescribeTargetGroupAttributes",
                     "elasticloadbalancing:DescribeTargetHealth"}});
  if (!leave.resources.empty()) needed.push_back(std::move(leave));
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
