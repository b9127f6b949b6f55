#include "lastcall/doctor/audit_checks.hpp"
#include "lastcall/doctor/fixes.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

Finding fleet_rebalancing(const Capacity& capacity) {
  if (!capacity.maintained) return passed("only a fleet of type maintain can rebalance");
  if (capacity.replacement == "launch-before-terminate")
    return passed("the fleet launches a replacement, then ends the old instance");
  const bool ec2 = capacity.kind == Capacity::Kind::ec2_fleet;
  return warning(
      capacity.rebalances
          ? "the replacement strategy is launch, so nothing ends the old instance, and both are paid for"
          : "the fleet has no replacement strategy, so a replacement is launched only after an interruption",
      recreate_advice(fmt::format(
          R"("{}MaintenanceStrategies": {{"CapacityRebalance": {{"ReplacementStrategy": "launch-before-terminate", "TerminationDelay": 600}}}})",
          ec2 ? "" : "Spot")),
      ec2 ? "spot_options {\n  maintenance_strategies {\n    capacity_rebalance {\n      replacement_strategy = "
            "\"launch-before-terminate\"\n      termination_delay    = 600\n    }\n  }\n}"
          : "use aws_ec2_fleet, with replacement_strategy = \"launch-before-terminate\" and termination_delay = "
            "600");
}

}  // namespace

Finding audit_rebalancing(const Capacity& capacity, const core::Settings& settings) {
  if (!capacity.spot) return not_spot(capacity);
  if (capacity.is_eks_nodegroup()) return passed("EKS manages this for a managed node group");
  if (capacity.is_fleet()) return fleet_rebalancing(capacity);
  const bool drains_itself = settings.rebalance_action == core::DrainLevel::drain;
  if (!capacity.rebalances) {
    return warning(
        "Capacity Rebalancing is off, so a replacement is launched only after an interruption, and the group runs "
        "short",
        update_command(capacity, "--capacity-rebalance"), "capacity_rebalance = true");
  }
  if (!capacity.protects_instances) return passed("Capacity Rebalancing is on");
  if (capacity.ecs && drains_itself)
    return passed("instances are protected, and rebalance.action = \"drain\" empties them for ECS to release");
  const std::string message =
      "scale-in protection keeps Capacity Rebalancing from ending the old instance, so it runs until it is "
      "interrupted";
  if (capacity.ecs) {
    return {"", Grade::warn, message + "; ECS lifts the protection once the instance is empty",
            "# in the configuration of the group's instances\n# rebalance.action = \"drain\""};
  }
  return warning(message,
                 workload::comment("if nothing relies on the protection to keep busy instances:\n" +
                                   update_command(capacity, "--no-new-instances-protected-from-scale-in")),
                 "protect_from_scale_in = false");
}

Finding audit_strategy(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (!capacity.spot) return not_spot(capacity);
  if (!capacity.chooses_pools) return passed("the group has one instance type, so there is no pool to choose");
  std::string plain = io::lower(capacity.strategy);
  std::erase(plain, '-');
  if (!plain.empty() && plain != "lowestprice") return passed(capacity.strategy);
  if (capacity.is_eks_nodegroup()) return passed("EKS sets the strategy of a managed node group");
  const std::string message =
      fmt::format("the strategy is lowest-price{}, which picks the pools that are interrupted most",
                  plain.empty() ? ", by default" : "");
  if (capacity.kind == Capacity::Kind::spot_fleet) {
    return warning(message,
                   recreate_advice(R"("AllocationStrategy": "priceCapacityOptimized", and no InstancePoolsToUseCount)"),
                   "allocation_strategy = \"priceCapacityOptimized\"  # and remove instance_pools_to_use_count");
  }
  if (capacity.kind == Capacity::Kind::ec2_fleet) {
    return warning(
        message,
        recreate_advice(
            R"("SpotOptions": {"AllocationStrategy": "price-capacity-optimized"}, and no InstancePoolsToUseCount)"),
        "spot_options {\n  allocation_strategy = \"price-capacity-optimized\"  # and remove "
        "instance_pools_to_use_count\n}");
  }
  json::object policy = mixed_policy(capacity);
  json::object& distribution = policy["InstancesDistribution"].as_object();
  distribution["SpotAllocationStrategy"] = "price-capacity-optimized";
  distribution.erase("SpotInstancePools");
  return warning(message, mixed_policy_command(capacity, policy),
                 "instances_distribution {\n  spot_allocation_strategy = \"price-capacity-optimized\"\n  "
                 "spot_instance_pools      = 0\n}");
}

Finding audit_max_price(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (!capacity.spot) return not_spot(capacity);
  if (capacity.max_price.empty() || capacity.is_eks_nodegroup()) return passed("no maximum price is set");
  const std::string message = fmt::format(
      "a maximum price of {} is set: it saves nothing, and brings interruptions whenever the price passes it",
      capacity.max_price);
  if (capacity.is_fleet())
    return warning(message, recreate_advice("no maximum price"), "remove spot_price, max_price and max_total_price");
  json::object policy = mixed_policy(capacity);
  policy["InstancesDistribution"].as_object()["SpotMaxPrice"] = "";
  return warning(message, mixed_policy_command(capacity, policy),
                 "instances_distribution {\n  spot_max_price = \"\"\n}");
}

}  // namespace lastcall::doctor
