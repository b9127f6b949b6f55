#include "lastcall/workload/load_balancer/targets.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::workload::load_balancer {
namespace {

/// A target group's deregistration delay is an hour at most.
constexpr Duration max_delay = 65min;

std::string write_record(const Targets& targets) {
  json::array list;
  for (const aws::elb::Target& target : targets) {
    json::object entry{{"group", target.group}, {"id", target.id}, {"port", target.port}};
    if (!target.zone.empty()) entry["zone"] = target.zone;
    if (!target.quic_server_id.empty()) entry["quic_server_id"] = target.quic_server_id;
    list.push_back(std::move(entry));
  }
  return targets.empty() ? "" : json::write(list);
}

Targets parse_record(const std::string& record) {
  Targets targets;
  if (const auto value = json::parse(record)) {
    for (const json::Value& entry : json::list(*value)) {
      targets.insert({json::text(entry, "/group"), json::text(entry, "/id"), json::integer(entry, "/port").value_or(0),
                      json::text(entry, "/zone"), json::text(entry, "/quic_server_id")});
    }
  }
  return targets;
}

/// The added targets replace earlier entries, whose zone may differ.
std::string record_with(const std::string& record, Targets added) {
  added.merge(parse_record(record));
  return write_record(added);
}

}  // namespace

/// The whole group is read, as that is the only way to learn every port.
Task<Result<std::vector<aws::elb::TargetHealth>>> own_targets(aws::Api& api, std::string arn) {
  const auto self = co_await api.instance().identity();
  if (!self) co_return self.error();
  auto targets = co_await aws::elb::describe(api, arn);
  if (!targets) co_return targets.error().about(aws::elb::group_name(arn));
  std::vector<std::string> addresses;
  const auto is_ipv6 = [](const aws::elb::TargetHealth& health) {
    return health.target.id.find(':') != std::string::npos && !health.target.id.starts_with("arn:");
  };
  if (std::ranges::any_of(*targets, is_ipv6)) {
    auto own = co_await api.instance().ipv6_addresses();
    if (!own) co_return own.error().about("this instance's IPv6 addresses are unknown");
    addresses = std::move(*own);
  }
  std::erase_if(*targets, [&](const aws::elb::TargetHealth& health) {
    const std::string& id = health.target.id;
    const auto is_target = [&](const std::string& address) { return io::same_ip(address, id); };
    return !health.registered ||
           (id != self->instance_id && id != self->private_ip && std::ranges::none_of(addresses, is_target));
  });
  co_return targets;
}

Task<Result<core::Preview>> preview_targets(aws::Api& api, std::vector<std::string> arns) {
  core::Preview preview;
  std::vector<std::string> serving;
  for (const std::string& arn : arns) {
    const auto ours = co_await own_targets(api, arn);
    if (!ours) co_return ours.error();
    if (ours->empty()) continue;
    serving.push_back(arn);
    const auto delay = co_await aws::elb::deregistration_delay(api, arn);
    if (!delay) {
      preview.warnings.push_back(
          fmt::format("the deregistration delay of {} is taken to be {}, as it cannot be read: {}",
                      aws::elb::group_name(arn), to_text(default_deregistration_delay), delay.error().message));
    }
    for (const aws::elb::TargetHealth& health : *ours) {
      core::Item& item = preview.items.emplace_back(target_item(health.target, ""));
      item.leaving = health.draining();
      if (health.state != "unused") item.grace = delay ? *delay : default_deregistration_delay;
    }
  }
  if (!serving.empty()) preview.change = "deregister from " + describe_groups(serving);
  co_return preview;
}

std::string describe_groups(const std::vector<std::string>& arns) {
  std::vector<std::string> names;
  std::ranges::transform(arns, std::back_inserter(names), aws::elb::group_name);
  return fmt::format("target group{} {}", names.size() == 1 ? "" : "s", io::some_of(names));
}

Targets recorded_targets(const WorkloadEvents& events) { return parse_record(events.undo_record()); }

std::map<std::string, std::vector<aws::elb::Target>> by_group(const Targets& targets) {
  std::map<std::string, std::vector<aws::elb::Target>> groups;
  for (const aws::elb::Target& target : targets) groups[target.group].push_back(target);
  return groups;
}

void add_to_record(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets) {
  events.set_undo_record(record_with(events.undo_record(), {targets.begin(), targets.end()}));
}

void drop_from_record(WorkloadEvents& events, const std::vector<aws::elb::Target>& targets) {
  Targets record = recorded_targets(events);
  for (const aws::elb::Target& target : targets) record.erase(target);
  events.set_undo_record(write_record(record));
}

std::string merge_records(const std::string& older, const std::string& newer) {
  return record_with(older, parse_record(newer));
}

core::Item target_item(const aws::elb::Target& target, const std::string& state) {
  return {.id = fmt::format("{} {} {}", target.group, target.id, target.port),
          .name = fmt::format("target {}:{}", aws::elb::group_name(target.group), target.port),
          .may_remain = state == "draining",
          .timeout = max_delay,
          .blocker = state.empty() ? "" : "still " + state};
}

}  // namespace lastcall::workload::load_balancer
