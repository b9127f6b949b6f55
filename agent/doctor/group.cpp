#include "lastcall/core/group.hpp"

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/aws/ec2.hpp"
#include "lastcall/doctor/audit.hpp"
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/doctor/instance_types.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

using Hooks = Result<std::vector<core::LifecycleHook>>;

/// No hook has this name, so a call on it changes nothing.
constexpr const char* no_hook = "lastcall-doctor-no-such-hook";

Findings unreadable(const Failure& failure) {
  return skip_audit(failure.message, failure.cause == Cause::denied && !failure.code.empty());
}

Task<Findings> audit_capacity(aws::Api& api, const config::Config& config, Capacity capacity) {
  const auto& self = api.instance().known_identity();
  std::vector<std::string> architectures{"x86_64", "arm64"};
  if (self && !self->architecture.empty()) architectures.assign(1, self->architecture);

  std::vector<Task<Result<std::set<std::string>>>> questions;
  if (!capacity.spot) capacity.requirements.clear();
  for (const json::Value& requirements : capacity.requirements)
    questions.push_back(aws::ec2::matching_types(api, requirements, architectures));
  auto answers = co_await io::gather(std::move(questions));
  for (auto& types : answers) {
    if (types) capacity.types.merge(*types);
    if (!types) capacity.types_unknown = types.error();
  }
  if (const auto region = co_await api.instance().region()) capacity.region = *region;
  if (capacity.first_type.empty() && self && capacity.has_this_instance) capacity.first_type = self->type;
  if (capacity.spot && capacity.requirements.empty() && capacity.types.size() < enough_types &&
      !capacity.first_type.empty())
    capacity.similar_types = co_await find_similar_types(api, capacity.first_type, capacity.types);
  co_return audit(capacity, config.core);
}

Task<Findings> check_fleet(aws::Api& api, const config::Config& config) {
  const auto [fleet, spot_fleet] = co_await io::gather(aws::ec2::own_tag(api, "aws:ec2:fleet-id"),
                                                       aws::ec2::own_tag(api, "aws:ec2spot:fleet-request-id"));
  if (spot_fleet && !spot_fleet->empty()) {
    const auto found = co_await aws::ec2::describe_spot_fleet(api, *spot_fleet);
    if (!found) co_return unreadable(found.error());
    co_return co_await audit_capacity(api, config, read_spot_fleet(*found, *spot_fleet));
  }
  if (!fleet) co_return unreadable(fleet.error());
  if (fleet->empty()) co_return skip_audit("this instance is in no group or fleet");
  const auto found = co_await aws::ec2::describe_fleet(api, *fleet);
  if (!found) co_return unreadable(found.error());
  co_return co_await audit_capacity(api, config, read_fleet(*found, *fleet));
}

Task<Findings> check_hook_use(aws::Api& api, const config::Config& config, std::string group, Hooks hooks, bool idle) {
  Findings findings{workload::permission_finding("autoscaling:DescribeLifecycleHooks", without_value(hooks),
                                                 Grade::warn, "no lifecycle hook is found, held or released")};
  if (!hooks) co_return findings;
  std::erase_if(
      *hooks, [&](const core::LifecycleHook& hook) { return !core::is_ours(config.core.lifecycle_hooks, hook.name); });
  if (hooks->empty()) co_return findings;

  aws::AutoScaling autoscaling{api};
  const auto [heartbeat, complete] =
      co_await io::gather(autoscaling.signal_hook(group, no_hook, std::nullopt),
                          autoscaling.signal_hook(group, no_hook, core::LifecycleResult::proceed));
  findings.push_back(workload::permission_finding("autoscaling:RecordLifecycleActionHeartbeat", heartbeat, Grade::fail,
                                                  "a drain is cut off at the hook's timeout"));
  findings.push_back(
      workload::permission_finding("autoscaling:CompleteLifecycleAction", complete, Grade::fail,
                                   "every instance waits out the hook's timeout, and gets its default result"));
  const auto terminating = std::ranges::find(*hooks, core::Transition::terminating, &core::LifecycleHook::transition);
  if (idle && terminating != hooks->end()) {
    findings.push_back(
        {"idle-hook", Grade::warn,
         fmt::format("{} is ours, but there is nothing to drain: no hook script, unit, kubelet or ECS agent. It is "
                     "released at once",
                     terminating->name),
         fmt::format("# name your service in systemd.units, put a script in {}/drain.d, or set holds.allow if "
                     "applications take holds",
                     io::printable(config.hooks_dir.native()))});
  }
  co_return findings;
}

Capacity with_hooks(Capacity capacity, const Hooks& hooks) {
  capacity.hooks = hooks;
  capacity.ecs |=
      hooks && std::ranges::count(*hooks, "ecs-managed-draining-termination-hook", &core::LifecycleHook::name) > 0;
  return capacity;
}

}  // namespace

Task<Findings> check_named_group(aws::Api& api, const config::Config& config, std::string group) {
  aws::AutoScaling autoscaling{api};
  const auto [described, hooks] =
      co_await io::gather(autoscaling.describe_group(group), autoscaling.describe_hooks(group));
  if (described) {
    Capacity capacity = with_hooks(read_group(*described, std::nullopt), hooks);
    capacity.has_this_instance = false;
    co_return co_await audit_capacity(api, config, std::move(capacity));
  }
  if (described.error().code.starts_with("AccessDenied")) co_return unreadable(described.error());
  co_return Findings(1,
                     {"group", Grade::fail, described.error().message,
                      "# check the name, AWS_REGION and the keys with: aws autoscaling describe-auto-scaling-groups"});
}

Task<Findings> check_own_capacity(aws::Api& api, const config::Config& config, bool ecs, bool idle) {
  aws::AutoScaling autoscaling{api};
  const auto member = co_await autoscaling.describe_instance();
  Findings findings{workload::permission_finding("autoscaling:DescribeAutoScalingInstances", without_value(member),
                                                 Grade::warn,
                                                 "the group is not found, and no lifecycle hook is held or released")};
  const auto with = [&](const Findings& more) {
    findings.insert(findings.end(), more.begin(), more.end());
    return findings;
  };
  // A group's instances can also have a fleet's tag, so look for a fleet only if there is known to be no group.
  if (!member) co_return with(unreadable(member.error()));
  if (!*member) co_return with(co_await check_fleet(api, config));

  const std::string group = (*member)->group;
  const auto [described, hooks] =
      co_await io::gather(autoscaling.describe_group(group), autoscaling.describe_hooks(group));
  const auto life_cycle = co_await api.instance().life_cycle();
  with(co_await check_hook_use(api, config, group, hooks, idle));
  if (!described) co_return with(unreadable(described.error()));

  std::optional<bool> is_spot;
  if (life_cycle) is_spot = *life_cycle == "spot";
  Capacity capacity = with_hooks(read_group(*described, is_spot), hooks);
  capacity.ecs |= ecs;
  capacity.protects_instances |= (*member)->protected_from_scale_in;
  co_return with(co_await audit_capacity(api, config, std::move(capacity)));
}

}  // namespace lastcall::doctor
