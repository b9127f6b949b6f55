#include "lastcall/doctor/capacity.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

std::int64_t number(const json::Value& value, std::string_view pointer, std::int64_t otherwise = 0) {
  return std::clamp<std::int64_t>(io::parse_integer(json::text(value, pointer)).value_or(otherwise), -1, INT32_MAX);
}

void add_type(Capacity& capacity, const json::Value& type, const json::Value& requirements) {
  if (capacity.first_type.empty()) capacity.first_type = json::text(type);
  if (std::string name = json::text(type); !name.empty()) capacity.types.insert(std::move(name));
  if (requirements.is_object()) capacity.requirements.push_back(requirements);
}

/// Both kinds of fleet list their pools alike.
void add_pools(Capacity& capacity, const json::Value& fleet) {
  std::vector<json::Value> pools{json::list(fleet, "/launchSpecifications").begin(),
                                 json::list(fleet, "/launchSpecifications").end()};
  for (const json::Value& config : json::list(fleet, "/launchTemplateConfigs")) {
    std::ranges::copy(json::list(config, "/overrides"), std::back_inserter(pools));
  }
  std::set<std::string> zones;
  std::set<std::string> subnets;  // where no zone is named, each is taken to be in its own
  for (const json::Value& pool : pools) {
    add_type(capacity, json::at(pool, "/instanceType"), json::at(pool, "/instanceRequirements"));
    const std::string zone = json::text(pool, "/availabilityZone") + json::text(pool, "/placement/availabilityZone");
    for (const std::string& place : io::split(zone.empty() ? json::text(pool, "/subnetId") : zone, ',')) {
      if (!place.empty()) (zone.empty() ? subnets : zones).emplace(io::trim(place));
    }
    if (capacity.max_price.empty()) capacity.max_price = json::text(pool, "/maxPrice") + json::text(pool, "/spotPrice");
  }
  capacity.zones = zones.size() + subnets.size();
}

Capacity fleet_of(Capacity::Kind kind, std::string id, const json::Value& fleet, const json::Value& options,
                  std::string_view strategies) {
  Capacity capacity{.kind = kind, .name = std::move(id), .spot = true};
  capacity.replacement = json::text(options, fmt::format("/{}/capacityRebalance/replacementStrategy", strategies));
  capacity.rebalances = !capacity.replacement.empty();
  capacity.maintained = json::text(fleet, "/type").empty() || json::text(fleet, "/type") == "maintain";
  capacity.strategy = json::text(options, "/allocationStrategy");
  capacity.max_price = json::text(options, "/spotPrice") + json::text(options, "/maxTotalPrice");
  add_pools(capacity, fleet);
  return capacity;
}

}  // namespace

Capacity read_group(const json::Value& group, std::optional<bool> spot_instance) {
  const json::Value& mixed = json::at(group, "/MixedInstancesPolicy");
  const json::Value& distribution = json::at(mixed, "/InstancesDistribution");
  Capacity capacity{.name = json::text(group, "/AutoScalingGroupName")};
  capacity.chooses_pools = mixed.is_object();
  capacity.mixed_policy = mixed;
  capacity.spot = mixed.is_object() ? number(distribution, "/OnDemandPercentageAboveBaseCapacity", 100) < 100
                                    : spot_instance.value_or(false);
  capacity.market_unknown = !mixed.is_object() && !spot_instance;
  capacity.rebalances = json::text(group, "/CapacityRebalance") == "true";
  capacity.strategy = json::text(distribution, "/SpotAllocationStrategy");
  capacity.max_price = json::text(distribution, "/SpotMaxPrice");
  capacity.zones = json::list(group, "/AvailabilityZones").size();
  for (const json::Value& choice : json::list(mixed, "/LaunchTemplate/Overrides")) {
    add_type(capacity, json::at(choice, "/InstanceType"), json::at(choice, "/InstanceRequirements"));
    if (number(choice, "/WeightedCapacity", 1) != 1) capacity.unit = "capacity units";
  }
  const std::string unit = json::text(group, "/DesiredCapacityType");
  if (unit == "vcpu" || unit == "memory-mib") capacity.unit = unit == "vcpu" ? "vCPUs" : "MiB of memory";

  capacity.min = number(group, "/MinSize");
  capacity.max = number(group, "/MaxSize");
  capacity.desired = number(group, "/DesiredCapacity");
  capacity.protects_instances = json::text(group, "/NewInstancesProtectedFromScaleIn") == "true";
  capacity.has_maintenance_policy = number(group, "/InstanceMaintenancePolicy/MinHealthyPercentage", -1) >= 0;
  for (const json::Value& tag : json::list(group, "/Tags")) {
    const std::string key = json::text(tag, "/Key");
    capacity.ecs |= key == "AmazonECSManaged";
    if (key == "eks:cluster-name") capacity.eks_cluster = json::text(tag, "/Value");
    if (key == "eks:nodegroup-name") capacity.eks_nodegroup = json::text(tag, "/Value");
  }
  return capacity;
}

Capacity read_fleet(const json::Value& fleet, std::string id) {
  Capacity capacity = fleet_of(Capacity::Kind::ec2_fleet, std::move(id), fleet, json::at(fleet, "/spotOptions"),
                               "maintenanceStrategies");
  const json::Value& target = json::at(fleet, "/targetCapacitySpecification");
  // The other kinds are on-demand, capacity-block and reserved-capacity.
  const std::string market = json::text(target, "/defaultTargetCapacityType");
  capacity.spot = market.empty() || market == "spot" || number(target, "/spotTargetCapacity") > 0;
  return capacity;
}

Capacity read_spot_fleet(const json::Value& config, std::string id) {
  return fleet_of(Capacity::Kind::spot_fleet, std::move(id), config, config, "spotMaintenanceStrategies");
}

}  // namespace lastcall::doctor
