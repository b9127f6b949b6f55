#include "lastcall/core/group.hpp"
#include "lastcall/doctor/audit_checks.hpp"
#include "lastcall/doctor/fixes.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

using core::Transition;

Finding not_for_fleets(std::string_view what) { return {"", Grade::skip, fmt::format("a fleet has no {}", what)}; }

std::vector<std::string> hook_names(const Capacity& capacity, Transition transition) {
  std::vector<std::string> names;
  for (const core::LifecycleHook& hook : *capacity.hooks) {
    if (hook.transition == transition) names.push_back(hook.name);
  }
  return names;
}

/// With CONTINUE, an instance that has no agent only waits out the hook. With ABANDON it would be replaced, for ever.
Finding add_hook(const Capacity& capacity, const core::Settings& settings, std::string message, const std::string& name,
                 std::string_view transition, std::string_view caution) {
  if (!core::is_ours(settings.lifecycle_hooks, name) ||
      std::ranges::count(*capacity.hooks, name, &core::LifecycleHook::name) > 0) {
    return {"", Grade::warn, std::move(message),
            "# add such a hook with a name that autoscaling.lifecycle_hooks matches, or add a pattern there"};
  }
  return warning(
      std::move(message),
      workload::comment(caution) + "\n" +
          group_command(capacity, "put-lifecycle-hook",
                        fmt::format("--lifecycle-hook-name {} --lifecycle-transition autoscaling:EC2_INSTANCE_{} "
                                    "--heartbeat-timeout 300 --default-result CONTINUE",
                                    name, transition)),
      fmt::format("resource \"aws_autoscaling_lifecycle_hook\" \"{0}\" {{\n"
                  "  name                   = \"{0}\"\n"
                  "  autoscaling_group_name = {1}\n"
                  "  lifecycle_transition   = \"autoscaling:EC2_INSTANCE_{2}\"\n"
                  "  heartbeat_timeout      = 300\n"
                  "  default_result         = \"CONTINUE\"\n}}",
                  name, json::write(json::Value(capacity.name)), transition));
}

}  // namespace

Finding audit_size(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (capacity.is_fleet()) return not_for_fleets("minimum or maximum");
  const bool outside = capacity.desired < capacity.min || capacity.desired > capacity.max;
  const std::string sizes =
      fmt::format("minimum {}, desired {}, maximum {} {}", capacity.min, capacity.desired, capacity.max, capacity.unit);
  if (!outside && capacity.min != capacity.max) return passed(sizes);
  const std::int64_t min = std::min(capacity.min, capacity.desired);
  const std::int64_t top = std::max(capacity.max, capacity.desired);
  const std::int64_t max = top + std::max<std::int64_t>(1, top / 4);
  const std::string message =
      sizes + (outside ? ": desired is outside the bounds, so the group cannot reach it"
                       : ": with no room between them, nothing can scale the group up to make good a loss");
  if (capacity.is_eks_nodegroup()) {
    return warning(
        message,
        fmt::format("aws eks update-nodegroup-config{} --cluster-name {} --nodegroup-name {} --scaling-config "
                    "minSize={},maxSize={}",
                    region_option(capacity), io::shell_quote(capacity.eks_cluster),
                    io::shell_quote(capacity.eks_nodegroup), min, max),
        fmt::format("scaling_config {{\n  min_size = {}\n  max_size = {}\n}}", min, max));
  }
  return warning(message, update_command(capacity, fmt::format("--min-size {} --max-size {}", min, max)),
                 fmt::format("min_size = {}\nmax_size = {}", min, max));
}

Finding audit_termination_hook(const Capacity& capacity, const core::Settings& settings) {
  if (capacity.is_fleet()) return not_for_fleets("lifecycle hooks");
  if (!capacity.hooks) return skipped("cannot list the lifecycle hooks", capacity.hooks.error());
  std::vector<std::string> adoptable;
  std::vector<std::string> others;
  for (const std::string& hook : hook_names(capacity, Transition::terminating)) {
    if (core::is_ours(settings.lifecycle_hooks, hook)) return passed(hook + " is ours");
    (core::belongs_to_aws(hook) ? others : adoptable).push_back(hook);
  }
  for (const std::string& hook : others) {
    if (core::aws_drains_under(hook)) return passed(hook + " holds a scale-in while AWS drains");
  }
  if (capacity.is_eks_nodegroup()) return passed("EKS drains a managed node group");
  std::string message = "no termination hook is ours, so a scale-in ends the instance without waiting for its drain";
  others.insert(others.begin(), adoptable.begin(), adoptable.end());
  if (!others.empty()) message += "; the group has " + io::join(others, ", ");
  Finding finding = add_hook(capacity, settings, message, "lastcall-terminate", "TERMINATING",
                             "an instance without lastcall then waits 300 s before it ends");
  if (!adoptable.empty()) {
    finding.fix += fmt::format(
        "\n# Or adopt one that nothing else completes, in the configuration\n# autoscaling.lifecycle_hooks = "
        "[\"lastcall*\", {}]",
        json::write(json::Value(adoptable.front())));
  }
  return finding;
}

Finding audit_launch_hook(const Capacity& capacity, const core::Settings& settings) {
  if (capacity.is_fleet()) return not_for_fleets("lifecycle hooks");
  if (!capacity.spot) return not_spot(capacity);
  if (capacity.is_eks_nodegroup()) return passed("EKS waits for a managed node to be Ready");
  if (!capacity.rebalances) return passed("not needed while Capacity Rebalancing is off");
  if (!capacity.hooks) return skipped("cannot list the lifecycle hooks", capacity.hooks.error());
  for (const std::string& hook : hook_names(capacity, Transition::launching)) {
    if (core::is_ours(settings.lifecycle_hooks, hook) || hook == "Launch-LC-Hook")
      return passed(hook + " holds a new instance until it is ready");
  }
  return add_hook(
      capacity, settings,
      "no launch hook is ours, so rebalancing ends the old instance before its replacement can take work",
      "lastcall-launch", "LAUNCHING",
      "an instance without lastcall then waits 300 s before it serves. One that lastcall does not find ready within "
      "launch.timeout is replaced, unless launch.on_timeout is continue");
}

Finding audit_maintenance_policy(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (capacity.is_fleet()) return not_for_fleets("maintenance policy");
  if (capacity.is_eks_nodegroup()) return passed("EKS replaces a managed node group's instances itself");
  if (capacity.has_maintenance_policy) return passed("the group has an instance maintenance policy");
  return warning(
      "there is no instance maintenance policy, so a refresh or a health replacement ends a host before its "
      "successor is up",
      update_command(capacity, "--instance-maintenance-policy MinHealthyPercentage=100,MaxHealthyPercentage=110"),
      "instance_maintenance_policy {\n  min_healthy_percentage = 100\n  max_healthy_percentage = 110\n}");
}

}  // namespace lastcall::doctor
