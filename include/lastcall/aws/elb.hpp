#pragma once

#include "lastcall/aws/api.hpp"

namespace lastcall::aws::elb {

struct Target {
  std::string group;  ///< its ARN
  std::string id;
  std::int64_t port = 0;
  // A target can be registered again only with what it had of these.
  std::string zone{};  ///< "all", for an address outside the load balancer's VPC
  std::string quic_server_id{};
  /// The first three say which target it is.
  auto operator<=>(const Target& other) const {
    return std::tie(group, id, port) <=> std::tie(other.group, other.id, other.port);
  }
  bool operator==(const Target& other) const { return std::is_eq(*this <=> other); }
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

/// How long a deregistered target stays `draining`.
Task<Result<Duration>> deregistration_delay(Api& api, std::string group);

Result<std::vector<TargetHealth>> read_health(const json::Value& result, const std::string& group);

/// The name in a target group's ARN.
std::string group_name(std::string_view arn);

}  // namespace lastcall::aws::elb
