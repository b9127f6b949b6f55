#pragma once

#include "lastcall/aws/api.hpp"
#include "lastcall/core/event.hpp"

namespace lastcall::aws {

struct LoadBalancing {
  std::vector<std::string> target_groups;  ///< their ARNs
  bool elb_health_checks = false;          ///< the group replaces an instance that they call unhealthy
};

class AutoScaling {
 public:
  explicit AutoScaling(Api& api) : api_(api) {}

  /// This instance's entry. None if it is in no group.
  Task<Result<std::optional<core::Membership>>> describe_instance();

  Task<Result<std::vector<core::LifecycleHook>>> describe_hooks(std::string group);
  Task<Result<json::Value>> describe_group(std::string group);
  Task<Result<LoadBalancing>> load_balancing(std::string group);

  /// Completes the hook, or with no result sends a heartbeat. Fails as `absent` if the hook is not open.
  Task<Result<>> signal_hook(std::string group, std::string hook, std::optional<core::LifecycleResult> action_result);

 private:
  Api& api_;
};

Result<std::optional<core::Membership>> read_membership(const json::Value& result, std::string_view instance_id);
Result<std::vector<core::LifecycleHook>> read_hooks(const json::Value& result);

}  // namespace lastcall::aws
