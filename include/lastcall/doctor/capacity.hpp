#pragma once

#include <set>

#include "lastcall/core/event.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::doctor {

/// AWS's advice for Spot capacity.
inline constexpr std::size_t enough_types = 10;

/// An Auto Scaling group, an EC2 Fleet or a Spot Fleet, in one common form.
struct Capacity {
  enum class Kind : std::uint8_t { group, ec2_fleet, spot_fleet };
  Kind kind = Kind::group;
  std::string name;
  std::string region;

  bool spot = false;
  bool has_this_instance = true;
  bool market_unknown = false;  ///< its launch template may ask for Spot
  bool rebalances = false;
  std::string replacement;  ///< a fleet's strategy for that
  bool maintained = true;   ///< false for a fleet that launches once

  bool chooses_pools = true;  ///< false for a group with no mixed instances policy
  std::string strategy;       ///< as AWS spells it. Empty for the default
  std::set<std::string> types;
  std::string first_type;  ///< the first that it lists, else this instance's. Empty if neither is known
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
  bool ecs = false;          ///< it backs a capacity provider
  json::Value mixed_policy;  ///< as it is described
  std::string eks_cluster;
  std::string eks_nodegroup;  ///< not empty for a managed node group
  Result<std::vector<core::LifecycleHook>> hooks = std::vector<core::LifecycleHook>{};

  /// Why `types` is incomplete, if the types that match `requirements` could not be listed.
  std::optional<Failure> types_unknown;
  /// Types that it could add, each able to do the work of `first_type`. Only looked up where it has too few.
  Result<std::vector<std::string>> similar_types = fail(Cause::absent, "its instance type is not known");

  [[nodiscard]] bool is_fleet() const { return kind != Kind::group; }
  [[nodiscard]] bool is_eks_nodegroup() const { return !eks_nodegroup.empty(); }
};

/// `spot_instance` says whether a known member is Spot. A launch template can request Spot without the group showing
/// it.
Capacity read_group(const json::Value& group, std::optional<bool> spot_instance);
Capacity read_fleet(const json::Value& fleet, std::string id);
Capacity read_spot_fleet(const json::Value& config, std::string id);

}  // namespace lastcall::doctor
