#include "lastcall/doctor/fixes.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::doctor {

std::string group_command(const Capacity& capacity, std::string_view command, std::string_view options) {
  return fmt::format("aws autoscaling {} --auto-scaling-group-name {} {}", command, io::shell_quote(capacity.name),
                     options);
}
std::string update_command(const Capacity& capacity, std::string_view options) {
  return group_command(capacity, "update-auto-scaling-group", options);
}
std::string distribution_command(const Capacity& capacity, std::string_view member) {
  return update_command(capacity,
                        fmt::format(R"(--mixed-instances-policy '{{"InstancesDistribution":{{{}}}}}')", member));
}
std::string recreate_command(const Capacity& capacity, std::string_view with) {
  return fmt::format("# this is fixed when a fleet is made, so make a new one with {}\naws ec2 {} file://fleet.json",
                     with,
                     capacity.kind == Capacity::Kind::ec2_fleet ? "create-fleet --cli-input-json"
                                                                : "request-spot-fleet --spot-fleet-request-config");
}

}  // namespace lastcall::doctor
