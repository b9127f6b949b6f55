#pragma once

#include <set>

#include "lastcall/core/event.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::doctor {

/// An Auto Scaling group, an EC2 Fleet or a Spot Fleet, in one spelling.
struct Capacity {
  enum class Kind : std::uint8_t { group, ec2_fleet, spot_fleet };
  Kind kind = Kind::group;
  std::string name;

  bool spot = false;
  bool market_unknown = false;  ///< its launch template may ask for Spot
  bool rebalances = false;
  std::string replacement;  ///< a fleet's strategy for that
  bool maintained = true;   ///< false for a fleet that launches once

  bool chooses_pools = true;  ///< false for a group with no mixed instances policy
  std::string strategy;       ///< as it is spelled; empty for the default
  std::set<std::string> types;
  std::vector<json::Value> requirements;
  std::size_t zones = 0;  ///< 0 where that is left to EC2
  std::string max_price;

  // Only a group has these.
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::int64_t desired = 0;
  std::string unit = "instances";
  bool protects_instances = false;
  bool has_maintenance_policy = false;
  bool ecs = false;  ///< it backs a capacity provider
  std::string eks_cluster;
  std::string eks_nodegroup;  ///< not empty for a managed node group
  Result<std::vector<core::LifecycleHook>> hooks;

  /// Why `types` is not the whole of them, where there are requirements.
  std::optional<Failure> types_unknown;
};

/// `spot_instance` says whether a member is Spot, where one is known: a launch template can ask for that unseen.
Capacity read_group(const json::Value& group, std::optional<bool> spot_instance);
Capacity read_fleet(const json::Value& fleet, std::string id);
Capacity read_spot_fleet(const json::Value& config, std::string id);

}  // namespace lastcall::doctor
