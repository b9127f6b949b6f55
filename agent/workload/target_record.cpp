#include "lastcall/workload/target_record.hpp"

namespace lastcall::workload {
namespace {

/// A target group's deregistration delay is an hour at most.
constexpr Duration longest_delay = 65min;

std::string write_record(const Targets& targets) {
  json::array list;
  for (const aws::elb::Target& target : targets)
    list.push_back({{"group", target.group}, {"id", target.id}, {"port", target.port}});
  return targets.empty() ? "" : json::write(list);
}

}  // namespace

Targets recorded_targets(const WorkloadEvents& events) {
  Targets targets;
  if (const auto value = json::parse(events.record())) {
    for (const json::Value& entry : json::list(*value)) {
      targets.insert(
          {json::text(entry, "/group"), json::text(entry, "/id"), json::integer(entry, "/port").value_or(0)});
    }
  }
  return targets;
}

std::map<std::string, std::vector<aws::elb::Target>> by_group(const Targets& targets) {
  std::map<std::string, std::vector<aws::elb::Target>> groups;
  for (const aws::elb::Target& target : targets) groups[target.group].push_back(target);
  return groups;
}

void amend_targets(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets, bool removed) {
  Targets record = recorded_targets(events);
  for (const aws::elb::Target& target : targets) {
    record.erase(target);
    if (removed) record.insert(target);
  }
  events.set_record(write_record(record));
}

core::Item target_item(const aws::elb::Target& target, const std::string& state) {
  return {.id = fmt::format("{} {} {}", target.group, target.id, target.port),
          .name = fmt::format("target {}:{}", aws::elb::group_name(target.group), target.port),
          .harmless = state == "draining",
          .timeout = longest_delay,
          .blocker = state.empty() ? "" : "still " + state};
}

}  // namespace lastcall::workload
