// Whether Spot capacity is spread over enough instance types and zones.
#include "lastcall/doctor/audit_checks.hpp"
#include "lastcall/doctor/fixes.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

/// Each new type copies the first override, so it gets the same weight and launch template.
std::string add_types_command(const Capacity& capacity) {
  json::object policy = mixed_policy(capacity);
  json::array& overrides = policy["LaunchTemplate"].as_object()["Overrides"].as_array();
  const json::Value first = overrides.front();
  for (const std::string& type : *capacity.similar_types)
    overrides.emplace_back(first).as_object()["InstanceType"] = type;
  return mixed_policy_command(capacity, policy);
}

/// It is a command only where the group can take the types as it is.
std::string add_types_fix(const Capacity& capacity) {
  if (!capacity.requirements.empty())
    return "# widen its InstanceRequirements: more sizes, generations or CPU makers. Keep those for accelerators";
  if (!capacity.similar_types)
    return workload::comment(fmt::format("add types of the same size and accelerators. None can be suggested: {}",
                                         capacity.similar_types.error().message));

  const std::string advice = fmt::format(
      "these have at least the size of {}, and any accelerators that it has: {}. Check their prices, and that your "
      "image runs on them",
      capacity.first_type, io::join(*capacity.similar_types, ", "));
  if (capacity.is_eks_nodegroup())
    return workload::comment(
        advice + "\na node group's types are fixed, so make a new one with: aws eks create-nodegroup --cluster-name " +
        io::shell_quote(capacity.eks_cluster));
  if (capacity.is_fleet())
    return workload::comment(advice + "\nadd an override for each to the fleet's launch template configs");
  if (!json::at(capacity.mixed_policy, "/LaunchTemplate/Overrides/0").is_object()) {
    return workload::comment(
        advice +
        "\nlist them in a mixed instances policy with OnDemandPercentageAboveBaseCapacity 0. Its launch "
        "template must not ask for Spot itself");
  }
  return workload::comment(advice) + "\n" + add_types_command(capacity);
}

}  // namespace

Finding audit_diversity(const Capacity& capacity, const core::Settings& /*settings*/) {
  if (!capacity.spot) return not_spot(capacity);
  const std::size_t types =
      capacity.requirements.empty() ? std::max<std::size_t>(capacity.types.size(), 1) : capacity.types.size();
  const bool no_more = capacity.similar_types && capacity.similar_types->empty();
  const bool few_types = !capacity.types_unknown && types < enough_types && !no_more;
  const std::string count = fmt::format("{} instance type{}", types, types == 1 ? "" : "s");
  if (!few_types && capacity.zones != 1) {
    if (capacity.types_unknown) return skipped("cannot count the types that match", *capacity.types_unknown);
    return passed(fmt::format("{}{}{}", count, capacity.zones > 0 ? fmt::format(" in {} zones", capacity.zones) : "",
                              no_more ? fmt::format("; no other type is like {}", capacity.first_type) : ""));
  }

  std::vector<std::string> faults;
  std::vector<std::string> fixes;
  std::vector<std::string> terraform;
  if (few_types) {
    faults.push_back(fmt::format("only {} (aim for {} or more)", count, enough_types));
    fixes.push_back(add_types_fix(capacity));
    terraform.emplace_back(capacity.is_eks_nodegroup()     ? "add them to instance_types"
                           : capacity.requirements.empty() ? "add an override block for each instance_type"
                                                           : "widen instance_requirements");
  }
  if (capacity.zones == 1) {
    faults.emplace_back("only one zone");
    fixes.emplace_back("# add a subnet in each of two more zones, unless its work must stay in one");
    terraform.emplace_back(capacity.is_eks_nodegroup() ? "add them to subnet_ids"
                           : capacity.is_fleet()       ? "add an override block for each subnet_id"
                                                       : "add them to vpc_zone_identifier");
  }
  return warning(
      io::join(faults, " and ") + ", so one shortage can take many instances at once and leave none to launch",
      io::join(fixes, "\n"), io::join(terraform, "\n"));
}

}  // namespace lastcall::doctor
