#include "lastcall/nomad/objects.hpp"

#include "lastcall/config/values.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::nomad {
namespace {

constexpr Duration default_max_kill_timeout = 30s;

bool is_id(std::string_view text) { return io::made_of(text, "-", 64); }

Duration duration_at(const json::Value& value, std::string_view pointer) {
  const std::chrono::nanoseconds exact{json::integer(value, pointer).value_or(0)};
  return std::clamp<Duration>(std::chrono::duration_cast<Duration>(exact), 0s, 24h);
}

/// Nomad stops a group's leader, then its main tasks, and then its sidecars. Each task waits out its own
/// `shutdown_delay` before its signal, after the group's.
Duration grace_of(const json::Value& group, Duration max_kill_timeout) {
  Duration leader{};
  Duration main{};
  Duration sidecars{};
  for (const json::Value& task : json::list(group, "/Tasks")) {
    const bool sidecar = json::flag(task, "/Lifecycle/Sidecar");
    const std::string hook = json::text(task, "/Lifecycle/Hook");
    if (!sidecar && (hook == "prestart" || hook == "poststop")) continue;  // it is not running
    Duration& phase = json::flag(task, "/Leader") ? leader : sidecar ? sidecars : main;
    phase = std::max(
        phase, duration_at(task, "/ShutdownDelay") + std::min(duration_at(task, "/KillTimeout"), max_kill_timeout));
  }
  return duration_at(group, "/ShutdownDelay") + leader + main + sidecars;
}

}  // namespace

Result<Agent> parse_agent(const json::Value& self) {
  if (!json::at(self, "/stats").is_object()) return fail(Cause::invalid, "the reply does not describe a Nomad agent");
  const std::string node_id = json::text(self, "/stats/client/node_id");
  if (!is_id(node_id)) return fail(Cause::denied, "it is not a client; nomad.address must be this host's own client");
  const auto limit = config::parse_duration(json::text(self, "/config/Client/MaxKillTimeout"));
  return Agent{node_id, limit ? *limit : default_max_kill_timeout};
}

Result<Node> parse_node(const json::Value& node) {
  const std::string eligibility = json::text(node, "/SchedulingEligibility");
  if (eligibility != "eligible" && eligibility != "ineligible")
    return fail(Cause::invalid, "the reply does not describe a node");
  const bool draining = json::at(node, "/DrainStrategy").is_object();
  const std::int64_t deadline = json::integer(node, "/DrainStrategy/Deadline").value_or(0);
  // An update with no Meta of its own keeps ours, so an operator's shows only by its Deadline.
  const std::string sent = json::member(json::at(node, "/LastDrain/Meta"), owner_key);
  return Node{.instance_id = json::member(json::at(node, "/Attributes"), "unique.platform.aws.instance-id"),
              .status = io::printable(json::text(node, "/Status"), 40),
              .eligible = eligibility == "eligible",
              .draining = draining,
              .forced = deadline < 0,
              .last_drain = io::printable(
                  json::text(node, "/LastDrain/StartedAt") + " " + json::text(node, "/LastDrain/Status"), 80),
              .drain_is_ours = !sent.empty() && (!draining || sent == std::to_string(deadline)),
              .drain_cancelled = json::text(node, "/LastDrain/Status") == "canceled"};
}

Result<Allocation> parse_allocation(const json::Value& allocation, Duration max_kill_timeout) {
  const std::string id = json::text(allocation, "/ID");
  const std::string status = json::text(allocation, "/ClientStatus");
  if (!is_id(id) || status.empty()) return fail(Cause::invalid, "it lists an allocation with no ID or no ClientStatus");
  const std::string space = json::text(allocation, "/Namespace");
  const std::string prefix = space.empty() || space == "default" ? "" : space + "/";
  Allocation parsed{.id = id,
                    .name = io::printable(prefix + json::text(allocation, "/Name"), 200),
                    .type = json::text(allocation, "/Job/Type"),
                    .active = status != "complete" && status != "failed" && status != "lost",
                    .lost = status == "lost",
                    .leaving = json::text(allocation, "/DesiredStatus") != "run" ||
                               json::flag(allocation, "/DesiredTransition/Migrate"),
                    .grace = max_kill_timeout,
                    .modify_index = json::integer(allocation, "/ModifyIndex").value_or(0)};
  for (const json::Value& group : json::list(allocation, "/Job/TaskGroups")) {
    if (json::text(group, "/Name") == json::text(allocation, "/TaskGroup"))
      parsed.grace = grace_of(group, max_kill_timeout);
  }
  return parsed;
}

}  // namespace lastcall::nomad
