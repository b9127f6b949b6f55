#pragma once

#include "lastcall/workload/workload.hpp"

namespace lastcall::doctor {

/// What a policy is narrowed to. Whatever is not known stays "*".
struct Reach {
  std::string region = "*";
  std::string account = "*";
  std::string group = "*";
  std::vector<std::string> target_groups{};
  std::optional<std::string> ecs_cluster{};  ///< none where there is no ECS
};

/// Learns what it can in a few seconds; off EC2 that is only what it was told.
Task<Reach> learn_reach(workload::Host& host, std::optional<std::string> group);

/// The least IAM policy for a configuration.
json::Value policy(const config::Config& config, const Reach& reach, bool with_doctor);

}  // namespace lastcall::doctor
