#include "lastcall/doctor/audit_checks.hpp"
#include "lastcall/doctor/fixes.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

/// AWS's advice for a Spot group.
constexpr std::size_t enough_types = 10;

Finding fleet_rebalancing(const Capacity& capacity) {
  if (!capacity.maintained) return passed("only a fleet of type maintain can rebalance");
  if (capacity.replacement == "launch-before-terminate")
    return passed("the fleet launches a replacement, then ends the old instance");
  const bool ec2 = capacity.kind == Capacity::Kind::ec2_fleet;
  return warning(
      capacity.rebalances
          ? "the replacement strategy is launch, so nothing ends the old instance, and both are paid for"
          : "the fleet has no replacement strategy, so a replacement is launched only after an interruption",
      recreate_command(
          capacity,
          fmt::format(
              R"("{}MaintenanceStrategies": {{"CapacityRebalance": {{"ReplacementStrategy": "launch-before-terminate", "TerminationDelay": 600}}}})",
              ec2 ? "" : "Spot")),
      ec2 ? "spot_options {\n  maintenance_strategies {\n    capacity_rebalance {\n      replacement_strategy = "
            "\"launch-before-terminate\"\n      termination_delay    = 600\n    }\n  }\n}"
          : "# use aws_ec2_fleet, with replacement_strategy = \"launch-before-terminate\" and termination_delay = "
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
            "# /etc/lastcall/config.toml\nrebalance.action = \"drain\""};
  }
  return warning(
      message,
      update_command(capacity, "--no-new-instances-protected-from-scale-in") + "\n" +
          group_command(capacity, "set-instance-protection", "--no-protected-from-scale-in --instance-ids INSTANCE..."),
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
    return warning(
        message,
        recreate_command(capacity, R"("AllocationStrategy": "priceCapacityOptimized", and no InstancePoolsToUseCount)"),
        "allocation_strategy = \"priceCapacityOptimized\"  # and remove instance_pools_to_use_count");
  }
  if (capacity.kind == Capacity::Kind::ec2_fleet) {
    return warning(
        message,
        recreate_command(
            capacity,
            R"("SpotOptions": {"AllocationStrategy": "price-capacity-optimized"}, and no InstancePoolsToUseCount)"),
        "spot_options {\n  allocation_strategy = \"price-capacity-optimized\"  # and remove "
        "instance_pools_to_use_count\n}");
  }
  return warning(message,
                 "# with no SpotInstancePools, which no other strategy accepts\n" +
                     distribution_command(capacity, R"("SpotAllocationStrategy":"price-capacity-optimized")"),
                 "instances_distribution {\n  spot_allocation_strategy = \"price-capacity-optimized\"\n  "
                 "spot_instance_pools      = 0\n}");
}

Finding audit_diversity(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (!capacity.spot) return not_spot(capacity);
  const std::size_t types =
      capacity.requirements.empty() ? std::max<std::size_t>(capacity.types.size(), 1) : capacity.types.size();
  const bool few_types = !capacity.types_unknown && types < enough_types;
  if (!few_types && capacity.zones != 1) {
    if (capacity.types_unknown) return skipped("cannot count the types that match", *capacity.types_unknown);
    return passed(fmt::format("{} instance types{}", types,
                              capacity.zones > 0 ? fmt::format(" in {} zones", capacity.zones) : ""));
  }
  std::vector<std::string> faults;
  if (few_types)
    faults.push_back(
        fmt::format("only {} instance type{} (aim for {} or more)", types, types == 1 ? "" : "s", enough_types));
  if (capacity.zones == 1) faults.emplace_back("only one zone");
  const std::string message =
      io::join(faults, " and ") + ", so one shortage can take many instances at once and leave none to launch";
  if (capacity.is_eks_nodegroup()) {
    return warning(message,
                   fmt::format("# a node group's types and subnets are fixed, so make a new one\naws eks "
                               "create-nodegroup --cluster-name {} --nodegroup-name NEW "
                               "--capacity-type SPOT --node-role ROLE --instance-types TYPE... --subnets SUBNET...",
                               io::shell_quote(capacity.eks_cluster)),
                   "instance_types = [TYPE, ...]\nsubnet_ids     = [SUBNET, ...]");
  }
  if (capacity.is_fleet()) {
    const std::string command = capacity.kind == Capacity::Kind::ec2_fleet
                                    ? "modify-fleet --fleet-id"
                                    : "modify-spot-fleet-request --spot-fleet-request-id";
    return warning(message,
                   fmt::format("aws ec2 {} {} --launch-template-configs file://more-types-and-subnets.json", command,
                               io::shell_quote(capacity.name)),
                   "launch_template_config {\n  # one override for each instance_type and subnet_id\n}");
  }
  std::vector<std::string> cli;
  std::vector<std::string> terraform;
  if (few_types) {
    cli.push_back(update_command(
        capacity,
        R"(--mixed-instances-policy '{"LaunchTemplate":{"Overrides":[{"InstanceRequirements":{"VCpuCount":{"Min":2,"Max":8},"MemoryMiB":{"Min":4096}}}]}}')"));
    terraform.emplace_back(
        "override {\n  instance_requirements {\n    vcpu_count {\n      min = 2\n      max = 8\n    }\n    "
        "memory_mib {\n      min = 4096\n    }\n  }\n}");
  }
  if (capacity.zones == 1) {
    cli.push_back(update_command(capacity, "--vpc-zone-identifier SUBNET_A,SUBNET_B,SUBNET_C"));
    terraform.emplace_back("vpc_zone_identifier = [SUBNET_A, SUBNET_B, SUBNET_C]");
  }
  return warning(message, io::join(cli, "\n"), io::join(terraform, "\n"));
}

Finding audit_max_price(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (!capacity.spot) return not_spot(capacity);
  if (capacity.max_price.empty() || capacity.is_eks_nodegroup()) return passed("no maximum price is set");
  const std::string message = fmt::format(
      "a maximum price of {} is set: it saves nothing, and brings interruptions whenever the price passes it",
      capacity.max_price);
  if (capacity.is_fleet())
    return warning(message, recreate_command(capacity, "no maximum price"),
                   "# remove spot_price, max_price and max_total_price");
  return warning(message, distribution_command(capacity, R"("SpotMaxPrice":"")"),
                 "instances_distribution {\n  spot_max_price = \"\"\n}");
}

}  // namespace lastcall::doctor
