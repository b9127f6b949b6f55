#include "lastcall/workload/load_balancer/targets.hpp"

namespace lastcall::workload::load_balancer {
namespace {

/// A target group's deregistration delay is an hour at most.
constexpr Duration max_delay = 65min;

std::string write_record(const Targets& targets) {
  json::array list;
  for (const aws::elb::Target& target : targets)
    list.push_back({{"group", target.group}, {"id", target.id}, {"port", target.port}});
  return targets.empty() ? "" : json::write(list);
}

}  // namespace

/// The whole group is read, as that is the only way to learn every port.
Task<Result<std::vector<aws::elb::TargetHealth>>> own_targets(aws::Api& api, std::string arn) {
  const auto self = co_await api.instance().identity();
  if (!self) co_return self.error();
  auto targets = co_await aws::elb::describe(api, arn);
  if (!targets) co_return targets.error().about(aws::elb::group_name(arn));
  std::erase_if(*targets, [&](const aws::elb::TargetHealth& health) {
    return !health.registered || (health.target.id != self->instance_id && health.target.id != self->private_ip);
  });
  co_return targets;
}

Targets recorded_targets(const WorkloadEvents& events) {
  Targets targets;
  if (const auto value = json::parse(events.undo_record())) {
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

void update_recorded_targets(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets, bool removed) {
  Targets record = recorded_targets(events);
  for (const aws::elb::Target& target : targets) {
    record.erase(target);
    if (removed) record.insert(target);
  }
  events.set_undo_record(write_record(record));
}

core::Item target_item(const aws::elb::Target& target, const std::string& state) {
  return {.id = fmt::format("{} {} {}", target.group, target.id, target.port),
          .name = fmt::format("target {}:{}", aws::elb::group_name(target.group), target.port),
          .may_remain = state == "draining",
          .timeout = max_delay,
          .blocker = state.empty() ? "" : "still " + state};
}

}  // namespace lastcall::workload::load_balancer
