#include "lastcall/workload/allocations/own_node.hpp"

#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload::allocations {
namespace {

/// The undo record: the node as it was before the agent changed it, one field a line.
struct Before {
  std::string node_id;
  bool eligible = false;
  std::string last_drain;  ///< a later drain is an operator's, unless it is marked as ours
};

std::optional<Before> read_record(const WorkloadEvents& events) {
  const std::vector<std::string> lines = io::split(events.undo_record(), '\n');
  if (lines.size() != 3) return std::nullopt;
  return Before{lines[0], lines[1] == "eligible", lines[2]};
}

bool drained_by_operator(const nomad::Node& node, const Before& before) {
  if (node.drain_is_ours) return false;
  return node.draining || (node.last_drain != before.last_drain && !node.drain_cancelled);
}

Task<> record_change(WorkloadEvents& events, const OwnNode::Reading& reading) {
  const nomad::Node& node = reading.node;
  const std::optional<Before> earlier = read_record(events);
  const bool changed_by_us =
      earlier && earlier->node_id == reading.agent.node_id && !node.eligible && !drained_by_operator(node, *earlier);
  if (!changed_by_us) {
    events.set_undo_record(
        fmt::format("{}\n{}\n{}", reading.agent.node_id, node.eligible ? "eligible" : "ineligible", node.last_drain));
  }
  return events.saved();
}

}  // namespace

OwnNode::OwnNode(Clients& clients, const config::Config& config)
    : client(clients.http, config.section<Settings>().address, config.section<Settings>().token_file,
             config.trusted_users),
      instance_(clients.instance) {}

Task<Result<OwnNode::Reading>> OwnNode::read() {
  const auto agent = co_await client.agent();
  if (!agent) co_return agent.error();
  const auto node = co_await client.node(agent->node_id);
  if (!node) co_return node.error();
  const auto& self = instance_.known_identity();
  if (self && !node->instance_id.empty() && node->instance_id != self->instance_id) {
    co_return fail(Cause::denied, "Nomad's node {} is instance {}; nomad.address must be this host's own client",
                   agent->node_id, io::printable(node->instance_id, 40));
  }
  co_return Reading{*agent, *node};
}

Task<Result<>> OwnNode::cordon(WorkloadEvents& events, Reading reading) {
  if (!reading.node.eligible) co_return success;
  co_await record_change(events, reading);
  auto set = co_await client.set_eligible(reading.agent.node_id, false);
  if (set) log::info("nomad: the node is ineligible");
  co_return set;
}

Task<Result<>> OwnNode::drain(WorkloadEvents& events, Reading reading, Duration deadline) {
  const nomad::Node& node = reading.node;
  const bool ours = !node.draining || node.drain_is_ours;
  if (node.forced || (!ours && deadline != nomad::at_once)) co_return success;
  if (ours) co_await record_change(events, reading);
  auto sent = co_await client.drain(reading.agent.node_id, deadline, ours);
  if (sent && deadline != nomad::at_once) {
    log::info("nomad: the node is draining, {}",
              deadline == nomad::no_deadline ? "with no deadline" : "with a deadline in " + roughly(deadline));
  }
  co_return sent;
}

void OwnNode::yield_to_operator(WorkloadEvents& events, const nomad::Node& node) {
  if (node.draining && !node.drain_is_ours && !events.undo_record().empty()) events.set_undo_record("");
}

Task<Answer> OwnNode::undo(WorkloadEvents& events) {
  const std::optional<Before> before = read_record(events);
  if (!before) co_return Answer::nothing_to_do();
  const auto node = co_await client.node(before->node_id);
  if (failed_as(node, Cause::absent)) co_return Answer::nothing_to_do();
  if (!node) co_return node.error();
  if (drained_by_operator(*node, *before)) {
    log::info("nomad: the node stays as it is, as someone else has drained it");
    co_return Answer::nothing_to_do();
  }
  Result<> undone = success;
  if (node->draining) {
    undone = co_await client.cancel_drain(before->node_id, before->eligible);
  } else if (before->eligible && !node->eligible) {
    undone = co_await client.set_eligible(before->node_id, true);
  }
  if (undone) log::info("nomad: the node is {}", before->eligible ? "eligible again" : "left ineligible, as it was");
  co_return undone;
}

}  // namespace lastcall::workload::allocations
