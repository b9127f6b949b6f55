#include "world/servers/systemd.hpp"

namespace lastcall::sim {
namespace {

io::Response bus_reply(json::Value value) { return {200, json::write(json::array(1, value))}; }

bool was_killed(const Unit& unit) { return unit.gone && unit.stops_in > unit.grace; }

}  // namespace

Unit& Systemd::add(std::string unit_name) { return units.emplace_back(Unit{{.name = std::move(unit_name)}}); }

void Systemd::emit(std::string_view signal, const json::array& arguments) {
  std::erase_if(subscribers_, [](const CallPtr& call) { return !call->open(); });
  for (const CallPtr& call : subscribers_) {
    if (call->path == signal) send_chunk(call, json::write(arguments));
  }
}

void Systemd::begin_shutdown(std::string action) {
  timeline_.trace("**", "systemctl {}", action);
  shutdown = std::move(action);
  shutdown_began = timeline_.now();
  emit("PrepareForShutdown", json::array(1, true));
}

void Systemd::cancel_shutdown() {
  timeline_.trace("**", "the shutdown is called off");
  shutdown.clear();
  emit("PrepareForShutdown", json::array(1, false));
}

bool Systemd::shutdown_may_proceed() const {
  return !shutdown.empty() && (locks == 0 || timeline_.now() >= shutdown_began + inhibit_delay);
}

void Systemd::boot() {
  shutdown.clear();
  for (Unit& unit : units) {
    start(unit);
    unit.arrived = timeline_.now();
  }
}

void Systemd::start(Unit& unit) {
  if (unit.stopping()) unit.arrived = timeline_.now();
  unit.signalled = never;
  unit.gone = unit.stopped_by_agent = false;
  ++unit.starts;
}

void Systemd::stop(Unit& unit) {
  if (unit.stopping()) return;
  unit.stopped_by_agent = true;
  timeline_.after(unit.signal(timeline_.now(), unit.grace), [this, &unit, starts = unit.starts] {
    unit.gone = unit.starts == starts || unit.gone;
    emit("JobRemoved", {1, "/job/" + unit.name, unit.name, unit.starts == starts ? "done" : "canceled"});
  });
}

json::Value Systemd::list_units() const {
  json::array listed;
  for (const Unit& unit : units) {
    const bool stopping = unit.stopping() && !unit.gone;
    const char* state = was_killed(unit) ? "failed" : unit.gone ? "inactive" : stopping ? "deactivating" : "active";
    listed.push_back(json::array{unit.name, "", "loaded", state, "", "", unit.name, 0, stopping ? "stop" : "", ""});
  }
  return listed;
}

json::Value Systemd::property(const std::string& path, const std::string& property_name) const {
  if (property_name == "InhibitDelayMaxUSec") return json::Value(inhibit_delay / 1us);
  if (property_name == "ScheduledShutdown") return json::array{shutdown, 0};
  if (property_name == "PreparingForShutdown") return json::Value(!shutdown.empty());
  if (property_name == "SystemState") return json::Value("running");
  if (property_name == "Version") return json::Value("252");
  const auto unit = std::ranges::find(units, path, &Unit::name);
  if (unit == units.end()) return nullptr;
  if (property_name != "Result" && property_name != "TimeoutStopUSec") return json::array{};  // it has no dependencies
  if (property_name == "Result") return json::Value(was_killed(*unit) ? "timeout" : "success");
  return json::Value(unit->grace / 1us);
}

std::optional<io::Response> Systemd::handle(const CallPtr& call) {
  const json::Value arguments = *json::parse(call->body);
  traced_ = call->method != "ListUnits" && call->method != "Get";  // they are polled
  if (call->method == "ListUnits") return bus_reply(list_units());
  if (call->method == "Get") return bus_reply(property(call->path, json::text(arguments, "/1")));
  if (call->method == "Inhibit") return shutdown.empty() ? bus_reply(nullptr) : error(500);

  const auto unit = std::ranges::find(units, json::text(arguments, "/0"), &Unit::name);
  if (unit == units.end()) return error(404);
  if (call->method == "GetUnit") return bus_reply(json::Value(unit->name));
  const bool stopping = call->method == "StopUnit";
  record(stopping ? Op::stop_unit : Op::start_unit, unit->name, *call);
  stopping ? stop(*unit) : start(*unit);
  return bus_reply(json::Value("/job/" + unit->name));
}

}  // namespace lastcall::sim
