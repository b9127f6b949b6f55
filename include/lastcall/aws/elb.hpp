#pragma once

#include "lastcall/aws/api.hpp"

namespace lastcall::aws::elb {

struct Target {
  std::string group;  ///< its ARN
  std::string id;
  std::int64_t port = 0;
  auto operator<=>(const Target&) const = default;
};

struct TargetHealth {
  Target target;
  std::string state;
  bool registered = true;

  /// Being deregistered. A target that is `unhealthy.draining` is still registered.
  [[nodiscard]] bool draining() const { return state == "draining"; }
};

/// The whole group, or just these of its targets.
Task<Result<std::vector<TargetHealth>>> describe(Api& api, std::string group, std::vector<Target> only = {});

/// The targets are all of one group.
Task<Result<>> deregister(Api& api, std::vector<Target> targets);
Task<Result<>> register_again(Api& api, std::vector<Target> targets);

Result<std::vector<TargetHealth>> read_health(const json::Value& result, const std::string& group);

/// The name in a target group's ARN.
std::string group_name(std::string_view arn);

}  // namespace lastcall::aws::elb
