#include "world/servers/nomad.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

constexpr Duration signal_lag = 1500ms;
constexpr Duration blocking_wait = 5s;

std::int64_t nanoseconds(Duration duration) { return std::chrono::nanoseconds{duration}.count(); }

}  // namespace

Allocation& Nomad::add(std::string job, std::string type) {
  Allocation& allocation = allocations.emplace_back(Allocation{{.name = std::move(job)}, std::move(type)});
  if (timeline_.now() > 0s) allocation.arrived = timeline_.now();
  timeline_.trace("**", "allocation {} of a {} job starts", allocation.name, allocation.type);
  changed(allocation);
  return allocation;
}

void Nomad::changed(Allocation& allocation) {
  allocation.modify_index = ++index_;
  timeline_.after({}, [this] {
    for (const CallPtr& call : std::exchange(blocked_, {})) send_reply(call, listing());
  });
}

void Nomad::mark_lost(Allocation& allocation) {
  allocation.lost = allocation.gone = true;
  changed(allocation);
  complete_if_empty();
}

void Nomad::stop(Allocation& allocation) {
  if (std::exchange(allocation.told, true)) return;
  changed(allocation);
  timeline_.after(signal_lag, [this, &allocation] {
    timeline_.after(allocation.signal(timeline_.now(), allocation.grace), [this, &allocation] {
      allocation.gone = true;
      timeline_.trace(name(), "allocation {} is complete", allocation.name);
      changed(allocation);
      complete_if_empty();
    });
  });
}

void Nomad::complete_if_empty() {
  const auto done = [](const Allocation& each) { return each.gone || each.type == "system"; };
  if (draining() && std::ranges::all_of(allocations, done)) end_drain("complete");
}

void Nomad::end_drain(std::string how) {
  timeline_.trace(name(), "the drain is {}", how);
  deadline_.reset();
  drain_status_ = std::move(how);
  if (drain_status_ != "complete") return;
  for (Allocation& allocation : allocations) stop(allocation);
}

void Nomad::start_drain(Duration deadline, const json::Value& meta) {
  eligible_since = never;
  if (!draining() || !meta.is_null()) drain_meta_ = meta;
  if (!draining()) {
    drain_started_ = std::to_string(timeline_.now() / 1s);
    const auto same_drain = [this, drain = ++drains_] { return draining() && drains_ == drain; };
    for (Allocation& allocation : allocations) {
      if (allocation.type != "service") continue;
      timeline_.after(allocation.moves_in, [this, &allocation, same_drain] {
        if (same_drain()) stop(allocation);
      });
    }
    timeline_.after(1s, [this] { complete_if_empty(); });
  }
  deadline_ = deadline;
  drain_status_ = "draining";
  timeline_.after(deadline == 0s ? never : std::max(deadline, 100ms), [this, count = ++deadlines_] {
    if (draining() && deadlines_ == count) end_drain("complete");
  });
}

void Nomad::make_eligible() {
  timeline_.trace("**", "Nomad's node is made eligible");
  if (draining()) end_drain("canceled");
  eligible_since = std::min(eligible_since, timeline_.now());
  changed_by_agent = false;
}

void Nomad::make_ineligible() {
  timeline_.trace("**", "Nomad's node is made ineligible");
  eligible_since = never;
}

void Nomad::drain(Duration deadline, const std::string& message) {
  timeline_.trace("**", "an operator drains Nomad's node");
  changed_by_agent = drained_by_agent = false;
  start_drain(deadline, message.empty() ? json::Value{} : json::Value{{"message", message}});
}

io::Response Nomad::error(int code) const { return {code, code == 403 ? "Permission denied" : "No cluster leader"}; }

json::Value Nomad::node() const {
  json::object shown{{"Status", "ready"}, {"SchedulingEligibility", eligible() ? "eligible" : "ineligible"}};
  if (deadline_) shown["DrainStrategy"] = json::object{{"Deadline", nanoseconds(*deadline_)}};
  if (drains_ > 0)
    shown["LastDrain"] = {{"StartedAt", drain_started_}, {"Status", drain_status_}, {"Meta", drain_meta_}};
  return shown;
}

io::Response Nomad::listing() const {
  json::array listed;
  for (const Allocation& each : allocations) {
    if (each.hidden) continue;
    const json::object task{{"KillTimeout", nanoseconds(each.grace)}};
    const json::object group{{"Name", "main"}, {"Tasks", json::array(1, task)}};
    listed.push_back({{"ID", each.name},
                      {"Name", each.name},
                      {"TaskGroup", "main"},
                      {"DesiredStatus", each.told ? "stop" : "run"},
                      {"ClientStatus", each.lost   ? "lost"
                                       : each.gone ? "complete"
                                                   : "running"},
                      {"ModifyIndex", each.modify_index},
                      {"Job", json::object{{"Type", each.type}, {"TaskGroups", json::array(1, group)}}}});
  }
  return {200, json::write(listed)};
}

io::Response Nomad::update_drain(const Call& call, const json::Value& body) {
  const auto given = json::integer(body, "/DrainSpec/Deadline");
  if (!given) {
    record(Op::cancel_drain, "", call);
    if (draining()) end_drain("canceled");
    return json::flag(body, "/MarkEligible") ? update_eligibility(call, true) : io::Response{200, "{}"};
  }
  const auto deadline = std::chrono::duration_cast<Duration>(std::chrono::nanoseconds{*given});
  record(deadline < 0s ? Op::force_node : Op::drain_node, "", call, std::max(deadline, Duration{}));
  changed_by_agent |= eligible();
  drained_by_agent |= !draining();
  start_drain(deadline, json::at(body, "/Meta"));
  return {200, "{}"};
}

io::Response Nomad::update_eligibility(const Call& call, bool wanted) {
  if (wanted && draining()) return {500, "can not set node's scheduling eligibility to eligible while it is draining"};
  record(wanted ? Op::set_eligible : Op::set_ineligible, "", call);
  changed_by_agent = !wanted && (changed_by_agent || eligible());
  eligible_since = wanted ? std::min(eligible_since, timeline_.now()) : never;
  return {200, "{}"};
}

std::optional<io::Response> Nomad::handle(const CallPtr& call) {
  traced_ = call->method == "POST";  // the rest is polled
  if (call->path == "/v1/agent/self") return io::Response{200, R"({"stats": {"client": {"node_id": "n1"}}})"};
  if (call->path.starts_with("/v1/allocations")) return shows_allocations ? io::Response{200, "[]"} : error(403);
  if (!call->path.starts_with("/v1/node/n1")) return io::Response{404, "node not found"};
  if (call->path.ends_with("/drain")) return update_drain(*call, *json::parse(call->body));
  if (call->path.ends_with("/eligibility"))
    return update_eligibility(*call, json::text(*json::parse(call->body), "/Eligibility") == "eligible");
  if (call->parameter("index").empty()) return io::Response{200, json::write(node())};

  if (io::parse_integer(call->parameter("index")) < index_) return listing();
  blocked_.push_back(call);
  timeline_.after(blocking_wait, [this, call] {
    if (std::erase(blocked_, call) > 0) send_reply(call, listing());
  });
  return std::nullopt;
}

}  // namespace lastcall::sim
