#include "lastcall/doctor/fixes.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::doctor {

namespace {

/// A reply's XML has only text. A request's JSON has numbers and booleans too.
json::Value typed(const json::Value& value, std::string_view key) {
  if (const json::object* members = value.if_object()) {
    json::object object;
    for (const auto& member : *members) {
      if (member.value() != json::Value("")) object[member.key()] = typed(member.value(), member.key());
    }
    // A template is described by both, but may be named by only one.
    if (object.contains("LaunchTemplateId")) object.erase("LaunchTemplateName");
    return object;
  }
  if (const json::array* elements = value.if_array()) {
    json::array list;
    for (const json::Value& element : *elements) list.push_back(element.is_object() ? typed(element, key) : element);
    return list;
  }
  const bool is_text =
      key == "Version" || key == "WeightedCapacity" || key == "SpotMaxPrice" || key == "LaunchTemplateName";
  const auto parsed = json::parse(json::text(value));
  return !is_text && parsed && (parsed->is_number() || parsed->is_bool()) ? *parsed : value;
}

}  // namespace

std::string region_option(const Capacity& capacity) {
  return capacity.region.empty() ? "" : " --region " + io::shell_quote(capacity.region);
}

std::string group_command(const Capacity& capacity, std::string_view command, std::string_view options) {
  return fmt::format("aws autoscaling {}{} --auto-scaling-group-name {} {}", command, region_option(capacity),
                     io::shell_quote(capacity.name), options);
}

std::string update_command(const Capacity& capacity, std::string_view options) {
  return group_command(capacity, "update-auto-scaling-group", options);
}
json::object mixed_policy(const Capacity& capacity) {
  const json::Value policy = typed(capacity.mixed_policy, "");
  json::object object = policy.is_object() ? policy.get_object() : json::object{};
  for (const char* part : {"LaunchTemplate", "InstancesDistribution"}) {
    if (!object[part].is_object()) object[part].emplace_object();
  }
  // It may be described with any strategy, but only lowest-price accepts it.
  if (!capacity.strategy.empty() && capacity.strategy != "lowest-price")
    object["InstancesDistribution"].as_object().erase("SpotInstancePools");
  return object;
}

std::string mixed_policy_command(const Capacity& capacity, const json::object& policy) {
  return update_command(capacity, "--mixed-instances-policy " + io::shell_quote(json::write(policy)));
}

std::string recreate_advice(std::string_view with) {
  return fmt::format("# this is fixed when a fleet is made, so make a new one with {}", with);
}

}  // namespace lastcall::doctor
