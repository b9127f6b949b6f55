#include "world/servers/elb.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

std::string target_entry(std::string_view id, std::string_view state) {
  return fmt::format(
      "<member><Target><Id>{}</Id><Port>80</Port></Target>"
      "<TargetHealth><State>{}</State><Reason>{}</Reason></TargetHealth></member>",
      id, state, state == "unused" ? "Target.NotRegistered" : "");
}

}  // namespace

void Elb::deregister(TargetGroup& group) {
  if (!group.registered()) return;
  group.registered_since = never;
  group.unused_from = timeline_.now() + group.delay;
}

void Elb::register_target(TargetGroup& group) {
  group.registered_since = std::min(group.registered_since, timeline_.now());
  group.unused_from = never;
  group.deregistered_by_agent = false;
}

std::string Elb::health(const TargetGroup& group, bool only_ours) const {
  const bool unused = timeline_.now() >= group.unused_from;
  std::string entries = only_ours ? "" : target_entry("i-neighbour", "healthy");
  if (only_ours || !unused)
    entries += target_entry(instance_id_, group.registered() ? group.state : unused ? "unused" : "draining");
  return fmt::format("<TargetHealthDescriptions>{}</TargetHealthDescriptions>", entries);
}

std::optional<io::Response> Elb::handle(const CallPtr& call) {
  const auto group = std::ranges::find(groups, call->parameter("TargetGroupArn"),
                                       [](const TargetGroup& each) { return io::url_encode(each.arn()); });
  if (group == groups.end()) return error(400, "TargetGroupNotFound", "no such target group");
  const std::string action = call->parameter("Action");
  const std::string id = call->parameter("Targets.member.1.Id");
  if (action == "DescribeTargetHealth") return result(*call, health(*group, !id.empty()));
  if (action == "DescribeTargetGroupAttributes") {
    return result(*call,
                  fmt::format("<Attributes><member><Key>deregistration_delay.timeout_seconds</Key><Value>{}</Value>"
                              "</member></Attributes>",
                              group->delay / 1s));
  }
  if (id != instance_id_ && id != "i-neighbour") return error(400, "InvalidTarget", "no such instance");

  const bool leaving = action == "DeregisterTargets";
  record(leaving ? Op::deregister : Op::register_target, id == instance_id_ ? group->name : id, *call);
  if (id != instance_id_) return result(*call, "");
  if (leaving) {
    group->deregistered_by_agent |= group->registered();
    deregister(*group);
  } else {
    register_target(*group);
  }
  return result(*call, "");
}

}  // namespace lastcall::sim
