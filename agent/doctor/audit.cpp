#include "lastcall/doctor/audit.hpp"

#include "lastcall/core/group.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

using core::Transition;
using io::shell_quote;
using workload::Finding;
using workload::Grade;
using Kind = Capacity::Kind;

constexpr std::size_t enough_types = 10;

Finding fine(std::string message) { return {"", Grade::ok, std::move(message)}; }

Finding flaw(std::string message, std::string_view cli, std::string_view terraform) {
  return {"", Grade::warn, std::move(message), fmt::format("{}\n# Terraform\n{}", cli, terraform)};
}

Finding unknown(std::string_view what, const Failure& failure) {
  return {"", Grade::skip, fmt::format("{}: {}", what, failure.message),
          failure.cause == Cause::denied ? workload::policy_fix() : ""};
}

class Auditor {
 public:
  Auditor(const Capacity& capacity, const core::Settings& settings) : it_(capacity), settings_(settings) {}

  [[nodiscard]] Finding rebalancing() const {
    if (!it_.spot) return on_demand();
    if (eks()) return fine("EKS manages this for a managed node group");
    if (fleet()) return fleet_rebalancing();
    const bool drains_itself = settings_.rebalance_action == core::Reach::drain;
    if (!it_.rebalances) {
      return flaw(
          "Capacity Rebalancing is off, so a replacement is launched only after an interruption, and the group runs "
          "short",
          update("--capacity-rebalance"), "capacity_rebalance = true");
    }
    if (!it_.protects_instances) return fine("Capacity Rebalancing is on");
    if (it_.ecs && drains_itself)
      return fine("instances are protected, and rebalance.action = \"drain\" empties them for ECS to release");
    const std::string message =
        "scale-in protection keeps Capacity Rebalancing from ending the old instance, so it runs until it is "
        "interrupted";
    if (it_.ecs) {
      return {"", Grade::warn, message + "; ECS lifts the protection once the instance is empty",
              "# /etc/lastcall/config.toml\nrebalance.action = \"drain\""};
    }
    return flaw(message,
                update("--no-new-instances-protected-from-scale-in") + "\n" +
                    group_command("set-instance-protection", "--no-protected-from-scale-in --instance-ids INSTANCE..."),
                "protect_from_scale_in = false");
  }

  [[nodiscard]] Finding strategy() const {
    if (!it_.spot) return on_demand();
    if (!it_.chooses_pools) return fine("the group has one instance type, so there is no pool to choose");
    std::string plain = io::lower(it_.strategy);
    std::erase(plain, '-');
    if (!plain.empty() && plain != "lowestprice") return fine(it_.strategy);
    if (eks()) return fine("EKS sets the strategy of a managed node group");
    const std::string message =
        fmt::format("the strategy is lowest-price{}, which picks the pools that are interrupted most",
                    plain.empty() ? ", by default" : "");
    if (it_.kind == Kind::spot_fleet) {
      return flaw(message,
                  recreate(R"("AllocationStrategy": "priceCapacityOptimized", and no InstancePoolsToUseCount)"),
                  "allocation_strategy = \"priceCapacityOptimized\"  # and remove instance_pools_to_use_count");
    }
    if (it_.kind == Kind::ec2_fleet) {
      return flaw(
          message,
          recreate(
              R"("SpotOptions": {"AllocationStrategy": "price-capacity-optimized"}, and no InstancePoolsToUseCount)"),
          "spot_options {\n  allocation_strategy = \"price-capacity-optimized\"  # and remove "
          "instance_pools_to_use_count\n}");
    }
    return flaw(message,
                "# with no SpotInstancePools, which no other strategy accepts\n" +
                    distribution(R"("SpotAllocationStrategy":"price-capacity-optimized")"),
                "instances_distribution {\n  spot_allocation_strategy = \"price-capacity-optimized\"\n  "
                "spot_instance_pools      = 0\n}");
  }

  [[nodiscard]] Finding diversity() const {
    if (!it_.spot) return on_demand();
    const std::size_t types = it_.requirements.empty() ? std::max<std::size_t>(it_.types.size(), 1) : it_.types.size();
    const bool few_types = !it_.types_unknown && types < enough_types;
    if (!few_types && it_.zones != 1) {
      if (it_.types_unknown) return unknown("cannot count the types that match", *it_.types_unknown);
      return fine(
          fmt::format("{} instance types{}", types, it_.zones > 0 ? fmt::format(" in {} zones", it_.zones) : ""));
    }
    std::vector<std::string> faults;
    if (few_types)
      faults.push_back(
          fmt::format("only {} instance type{} (aim for {} or more)", types, types == 1 ? "" : "s", enough_types));
    if (it_.zones == 1) faults.emplace_back("only one zone");
    const std::string message =
        io::join(faults, " and ") + ", so one shortage can take many instances at once and leave none to launch";
    if (eks()) {
      return flaw(message,
                  fmt::format("# a node group's types and subnets are fixed, so make a new one\naws eks "
                              "create-nodegroup --cluster-name {} --nodegroup-name NEW "
                              "--capacity-type SPOT --node-role ROLE --instance-types TYPE... --subnets SUBNET...",
                              shell_quote(it_.eks_cluster)),
                  "instance_types = [TYPE, ...]\nsubnet_ids     = [SUBNET, ...]");
    }
    if (fleet()) {
      const std::string command =
          it_.kind == Kind::ec2_fleet ? "modify-fleet --fleet-id" : "modify-spot-fleet-request --spot-fleet-request-id";
      return flaw(message,
                  fmt::format("aws ec2 {} {} --launch-template-configs file://more-types-and-subnets.json", command,
                              shell_quote(it_.name)),
                  "launch_template_config {\n  # one override for each instance_type and subnet_id\n}");
    }
    std::vector<std::string> cli;
    std::vector<std::string> terraform;
    if (few_types) {
      cli.push_back(update(
          R"(--mixed-instances-policy '{"LaunchTemplate":{"Overrides":[{"InstanceRequirements":{"VCpuCount":{"Min":2,"Max":8},"MemoryMiB":{"Min":4096}}}]}}')"));
      terraform.emplace_back(
          "override {\n  instance_requirements {\n    vcpu_count {\n      min = 2\n      max = 8\n    }\n    "
          "memory_mib {\n      min = 4096\n    }\n  }\n}");
    }
    if (it_.zones == 1) {
      cli.push_back(update("--vpc-zone-identifier SUBNET_A,SUBNET_B,SUBNET_C"));
      terraform.emplace_back("vpc_zone_identifier = [SUBNET_A, SUBNET_B, SUBNET_C]");
    }
    return flaw(message, io::join(cli, "\n"), io::join(terraform, "\n"));
  }

  [[nodiscard]] Finding max_price() const {
    if (!it_.spot) return on_demand();
    if (it_.max_price.empty() || eks()) return fine("no maximum price is set");
    const std::string message = fmt::format(
        "a maximum price of {} is set: it saves nothing, and brings interruptions whenever the price passes it",
        it_.max_price);
    if (fleet())
      return flaw(message, recreate("no maximum price"), "# remove spot_price, max_price and max_total_price");
    return flaw(message, distribution(R"("SpotMaxPrice":"")"), "instances_distribution {\n  spot_max_price = \"\"\n}");
  }

  [[nodiscard]] Finding size() const {
    if (fleet()) return no_such_thing("minimum or maximum");
    const bool outside = it_.desired < it_.min || it_.desired > it_.max;
    const std::string sizes =
        fmt::format("minimum {}, desired {}, maximum {} {}", it_.min, it_.desired, it_.max, it_.unit);
    if (!outside && it_.min != it_.max) return fine(sizes);
    const std::int64_t min = std::min(it_.min, it_.desired);
    const std::int64_t top = std::max(it_.max, it_.desired);
    const std::int64_t max = top + std::max<std::int64_t>(1, top / 4);
    const std::string message =
        sizes + (outside ? ": desired is outside the bounds, so the group cannot reach it"
                         : ": with no room between them, nothing can scale the group up to make good a loss");
    if (eks()) {
      return flaw(message,
                  fmt::format("aws eks update-nodegroup-config --cluster-name {} --nodegroup-name {} --scaling-config "
                              "minSize={},maxSize={}",
                              shell_quote(it_.eks_cluster), shell_quote(it_.eks_nodegroup), min, max),
                  fmt::format("scaling_config {{\n  min_size = {}\n  max_size = {}\n}}", min, max));
    }
    return flaw(message, update(fmt::format("--min-size {} --max-size {}", min, max)),
                fmt::format("min_size = {}\nmax_size = {}", min, max));
  }

  [[nodiscard]] Finding termination_hook() const {
    if (fleet()) return no_such_thing("lifecycle hooks");
    if (!it_.hooks) return unknown("cannot list the lifecycle hooks", it_.hooks.error());
    std::vector<std::string> adoptable;
    std::vector<std::string> others;
    for (const std::string& hook : hooks(Transition::terminating)) {
      if (core::is_ours(settings_.lifecycle_hooks, hook)) return fine(hook + " is ours");
      (core::belongs_to_aws(hook) ? others : adoptable).push_back(hook);
    }
    for (const std::string& hook : others) {
      if (!hook.starts_with("CodeDeploy")) return fine(hook + " holds a scale-in while AWS drains");
    }
    if (eks()) return fine("EKS drains a managed node group");
    std::string message = "no termination hook is ours, so a scale-in ends the instance without waiting for its drain";
    others.insert(others.begin(), adoptable.begin(), adoptable.end());
    if (!others.empty()) message += "; the group has " + io::join(others, ", ");
    Finding finding = add_hook(message, "lastcall-terminate", "TERMINATING", "CONTINUE");
    if (!adoptable.empty()) {
      finding.fix += fmt::format(
          "\n# Or adopt one that nothing else completes, in /etc/lastcall/config.toml\nautoscaling.lifecycle_hooks = "
          "[\"lastcall*\", {}]",
          json::write(json::Value(adoptable.front())));
    }
    return finding;
  }

  [[nodiscard]] Finding launch_hook() const {
    if (fleet()) return no_such_thing("lifecycle hooks");
    if (!it_.spot) return on_demand();
    if (eks()) return fine("EKS waits for a managed node to be Ready");
    if (!it_.rebalances) return fine("not needed while Capacity Rebalancing is off");
    if (!it_.hooks) return unknown("cannot list the lifecycle hooks", it_.hooks.error());
    for (const std::string& hook : hooks(Transition::launching)) {
      if (core::is_ours(settings_.lifecycle_hooks, hook) || hook == "Launch-LC-Hook")
        return fine(hook + " holds a new instance until it is ready");
    }
    return add_hook("no launch hook is ours, so rebalancing ends the old instance before its replacement can take work",
                    "lastcall-launch", "LAUNCHING", "ABANDON");
  }

  [[nodiscard]] Finding maintenance_policy() const {
    if (fleet()) return no_such_thing("maintenance policy");
    if (eks()) return fine("EKS replaces a managed node group's instances itself");
    if (it_.has_maintenance_policy) return fine("the group has an instance maintenance policy");
    return flaw(
        "there is no instance maintenance policy, so a refresh or a health replacement ends a host before its "
        "successor is up",
        update("--instance-maintenance-policy MinHealthyPercentage=100,MaxHealthyPercentage=110"),
        "instance_maintenance_policy {\n  min_healthy_percentage = 100\n  max_healthy_percentage = 110\n}");
  }

 private:
  [[nodiscard]] bool eks() const { return !it_.eks_nodegroup.empty(); }
  [[nodiscard]] bool fleet() const { return it_.kind != Kind::group; }
  [[nodiscard]] Finding on_demand() const {
    if (it_.market_unknown)
      return {"", Grade::skip, "its launch template decides whether it is Spot; run doctor on one of its instances"};
    return fine("there is no Spot capacity here");
  }
  static Finding no_such_thing(std::string_view what) {
    return {"", Grade::skip, fmt::format("a fleet has no {}", what)};
  }

  [[nodiscard]] std::vector<std::string> hooks(Transition transition) const {
    std::vector<std::string> names;
    for (const core::LifecycleHook& hook : *it_.hooks) {
      if (hook.transition == transition) names.push_back(hook.name);
    }
    return names;
  }

  [[nodiscard]] std::string group_command(std::string_view command, std::string_view options) const {
    return fmt::format("aws autoscaling {} --auto-scaling-group-name {} {}", command, shell_quote(it_.name), options);
  }
  [[nodiscard]] std::string update(std::string_view options) const {
    return group_command("update-auto-scaling-group", options);
  }
  [[nodiscard]] std::string distribution(std::string_view member) const {
    return update(fmt::format(R"(--mixed-instances-policy '{{"InstancesDistribution":{{{}}}}}')", member));
  }
  [[nodiscard]] std::string recreate(std::string_view with) const {
    return fmt::format("# this is fixed when a fleet is made, so make a new one with {}\naws ec2 {} file://fleet.json",
                       with,
                       it_.kind == Kind::ec2_fleet ? "create-fleet --cli-input-json"
                                                   : "request-spot-fleet --spot-fleet-request-config");
  }

  [[nodiscard]] Finding add_hook(std::string message, std::string_view name, std::string_view transition,
                                 std::string_view result) const {
    return flaw(std::move(message),
                group_command("put-lifecycle-hook",
                              fmt::format("--lifecycle-hook-name {} --lifecycle-transition autoscaling:EC2_INSTANCE_{} "
                                          "--heartbeat-timeout 300 --default-result {}",
                                          name, transition, result)),
                fmt::format("resource \"aws_autoscaling_lifecycle_hook\" \"{0}\" {{\n  name                   = "
                            "\"{0}\"\n  autoscaling_group_name = {1}\n"
                            "  lifecycle_transition   = \"autoscaling:EC2_INSTANCE_{2}\"\n  heartbeat_timeout      = "
                            "300\n  default_result         = \"{3}\"\n}}",
                            name, json::write(json::Value(it_.name)), transition, result));
  }

  [[nodiscard]] Finding fleet_rebalancing() const {
    if (!it_.maintained) return fine("only a fleet of type maintain can rebalance");
    if (it_.replacement == "launch-before-terminate")
      return fine("the fleet launches a replacement, then ends the old instance");
    const bool ec2 = it_.kind == Kind::ec2_fleet;
    return flaw(
        it_.rebalances
            ? "the replacement strategy is launch, so nothing ends the old instance, and both are paid for"
            : "the fleet has no replacement strategy, so a replacement is launched only after an interruption",
        recreate(fmt::format(
            R"("{}MaintenanceStrategies": {{"CapacityRebalance": {{"ReplacementStrategy": "launch-before-terminate", "TerminationDelay": 600}}}})",
            ec2 ? "" : "Spot")),
        ec2 ? "spot_options {\n  maintenance_strategies {\n    capacity_rebalance {\n      replacement_strategy = "
              "\"launch-before-terminate\"\n      termination_delay    = 600\n    }\n  }\n}"
            : "# use aws_ec2_fleet, with replacement_strategy = \"launch-before-terminate\" and termination_delay = "
              "600");
  }

  const Capacity& it_;
  const core::Settings& settings_;
};

constexpr std::array<std::pair<const char*, Finding (Auditor::*)() const>, 8> group_checks{{
    {"capacity-rebalance", &Auditor::rebalancing},
    {"allocation-strategy", &Auditor::strategy},
    {"instance-diversity", &Auditor::diversity},
    {"spot-max-price", &Auditor::max_price},
    {"group-size", &Auditor::size},
    {"termination-hook", &Auditor::termination_hook},
    {"launch-hook", &Auditor::launch_hook},
    {"maintenance-policy", &Auditor::maintenance_policy},
}};

}  // namespace

workload::Findings audit(const Capacity& capacity, const core::Settings& settings) {
  const Auditor auditor{capacity, settings};
  workload::Findings findings;
  for (const auto& [id, check] : group_checks) findings.emplace_back((auditor.*check)()).id = id;
  return findings;
}

workload::Findings skip_audit(const std::string& why, const std::string& fix) {
  workload::Findings findings;
  for (const auto& [id, check] : group_checks) findings.push_back({id, Grade::skip, why, fix});
  return findings;
}

}  // namespace lastcall::doctor
