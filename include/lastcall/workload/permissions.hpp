#pragma once

#include <map>
#include <vector>

#include "lastcall/aws/environment.hpp"

namespace lastcall::workload {

/// One statement of an IAM policy.
struct Permission {
  std::string id;
  std::vector<std::string> actions;
  std::vector<std::string> resources{"*"};  ///< Describe calls cannot be narrowed
  /// For a write whose resource has "*" for want of a name: what is not known, and how to give it.
  std::string unknown{};
  std::map<std::string, std::string> conditions{};  ///< each condition key must equal its value
};

using Permissions = std::vector<Permission>;

/// What a policy is narrowed to. Anything unknown stays "*".
struct PolicyScope {
  /// `lastcall policy` must also work off EC2, where a look-up never gets an answer.
  static constexpr Duration lookup_timeout = 3s;

  std::string region = "*";
  std::string account = "*";
  std::string group = "*";
  std::string cluster = "*";  ///< of ECS
  bool in_no_group = false;   ///< Auto Scaling has said so

  [[nodiscard]] std::string arn(std::string_view service, std::string_view resource) const {
    return fmt::format("arn:{}:{}:{}:{}:{}", aws::partition_of(region).name, service, region, account, resource);
  }
};

}  // namespace lastcall::workload
