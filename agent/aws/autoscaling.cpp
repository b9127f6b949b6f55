#include "lastcall/aws/autoscaling.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

std::optional<Duration> seconds_at(const json::Value& hook, std::string_view pointer) {
  const auto seconds = io::parse_integer(json::text(hook, pointer));
  if (!seconds || *seconds <= 0 || *seconds > std::chrono::seconds{std::chrono::days{30}}.count()) return std::nullopt;
  return std::chrono::seconds{*seconds};
}

}  // namespace

Result<std::optional<core::Membership>> read_membership(const json::Value& result, std::string_view instance_id) {
  if (json::at(result, "/AutoScalingInstances").is_null())
    return fail(Cause::invalid, "the reply lists no AutoScalingInstances");
  for (const json::Value& entry : json::list(result, "/AutoScalingInstances")) {
    if (json::text(entry, "/InstanceId") != instance_id) continue;
    const std::string state = json::text(entry, "/LifecycleState");
    core::Membership member{json::text(entry, "/AutoScalingGroupName"),
                            from_name<core::LifecycleState>(state).value_or(core::LifecycleState::other),
                            json::text(entry, "/ProtectedFromScaleIn") == "true"};
    if (member.group.empty() || state.empty()) return fail(Cause::invalid, "the reply names no group or state");
    return std::optional{std::move(member)};
  }
  return std::optional<core::Membership>{};
}

Result<std::vector<core::LifecycleHook>> read_hooks(const json::Value& result) {
  if (json::at(result, "/LifecycleHooks").is_null()) return fail(Cause::invalid, "the reply lists no LifecycleHooks");
  std::vector<core::LifecycleHook> hooks;
  for (const json::Value& entry : json::list(result, "/LifecycleHooks")) {
    const std::string name = json::text(entry, "/LifecycleHookName");
    const std::string transition = json::text(entry, "/LifecycleTransition");
    const bool launching = transition == "autoscaling:EC2_INSTANCE_LAUNCHING";
    if (name.empty() || (!launching && transition != "autoscaling:EC2_INSTANCE_TERMINATING")) continue;
    const Duration heartbeat = seconds_at(entry, "/HeartbeatTimeout").value_or(1h);
    const Duration global = seconds_at(entry, "/GlobalTimeout").value_or(std::min<Duration>(48h, 100 * heartbeat));
    hooks.push_back({name, launching ? core::Transition::launching : core::Transition::terminating, heartbeat, global});
  }
  return hooks;
}

Task<Result<std::optional<core::Membership>>> AutoScaling::describe_instance() {
  const auto self = co_await api_.instance().identity();
  if (!self) co_return self.error();
  const Parameters parameters{{"InstanceIds.member.1", self->instance_id}};
  const auto result = co_await api_.query(service::autoscaling, "DescribeAutoScalingInstances", parameters);
  if (!result) co_return result.error();
  co_return read_membership(*result, self->instance_id);
}

Task<Result<std::vector<core::LifecycleHook>>> AutoScaling::describe_hooks(std::string group) {
  const Parameters parameters{{"AutoScalingGroupName", group}};
  const auto result = co_await api_.query(service::autoscaling, "DescribeLifecycleHooks", parameters);
  if (!result) co_return result.error();
  co_return read_hooks(*result);
}

Task<Result<json::Value>> AutoScaling::describe_group(std::string group) {
  const Parameters parameters{{"AutoScalingGroupNames.member.1", group}, {"IncludeInstances", "false"}};
  const auto result = co_await api_.query(service::autoscaling, "DescribeAutoScalingGroups", parameters);
  if (!result) co_return result;
  const json::Value& found = json::at(*result, "/AutoScalingGroups/0");
  if (!found.is_object()) co_return fail(Cause::absent, "there is no Auto Scaling group {}", group);
  co_return found;
}

Task<Result<LoadBalancing>> AutoScaling::load_balancing(std::string group) {
  const auto found = co_await describe_group(std::move(group));
  if (!found) co_return found.error();
  LoadBalancing balancing{.elb_health_checks = json::text(*found, "/HealthCheckType").find("ELB") != std::string::npos};
  for (const json::Value& arn : json::list(*found, "/TargetGroupARNs"))
    balancing.target_groups.push_back(json::text(arn));
  co_return balancing;
}

Task<Result<>> AutoScaling::signal_hook(std::string group, std::string hook,
                                        std::optional<core::LifecycleResult> action_result) {
  const auto self = co_await api_.instance().identity();
  if (!self) co_return self.error();
  Parameters parameters{
      {"AutoScalingGroupName", group}, {"LifecycleHookName", hook}, {"InstanceId", self->instance_id}};
  if (action_result)
    parameters.emplace_back("LifecycleActionResult",
                            *action_result == core::LifecycleResult::proceed ? "CONTINUE" : "ABANDON");
  const std::string action = action_result ? "CompleteLifecycleAction" : "RecordLifecycleActionHeartbeat";
  co_return without_value(co_await api_.query(service::autoscaling, action, parameters, Priority::timed));
}

}  // namespace lastcall::aws
