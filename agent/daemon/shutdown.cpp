#include "lastcall/daemon/shutdown.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/sync.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::daemon {
namespace {

namespace systemd = io::systemd;

/// logind's own default for InhibitDelayMaxSec.
constexpr Duration default_logind_delay = 5s;
/// Stands in for a timeout of infinity.
constexpr Duration max_delay = 1h;
/// Some hosts never have a logind.
constexpr Backoff logind_backoff{1s, 5min};
/// While a shutdown is delayed, how often to check whether it still has to be.
constexpr Duration release_check_interval = 20ms;

/// How long a notice waits for systemd to say what kind of shutdown it is, and how much time there is.
constexpr Duration details_timeout = 1s;

/// Subtracted from the unit's TimeoutStopSec, so that its ExecStop ends before systemd kills it.
constexpr Duration unit_margin = 1s;

constexpr const char* shutdown_unit = "lastcall-shutdown.service";

io::Member logind(std::string member) {
  return {"org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager", std::move(member)};
}

/// How long the shutdown unit can delay a shutdown. Zero if it is not active.
Task<Duration> unit_delay(io::Bus& bus) {
  const std::vector<std::string> names{shutdown_unit};
  const auto units = co_await systemd::find_units(bus, names);
  if (!units || units->empty() || units->front().state == "inactive" || units->front().state == "failed")
    co_return Duration{};
  const auto timeout = co_await systemd::stop_timeout(bus, units->front());
  co_return timeout ? std::max(Duration{}, timeout->value_or(max_delay) - unit_margin) : Duration{};
}

std::string detail_for(std::string_view action) {
  if (action.starts_with("poweroff") || action.starts_with("halt")) return "poweroff";
  if (action.starts_with("reboot") || action.starts_with("kexec") || action.starts_with("soft-reboot")) return "reboot";
  return "";
}

/// logind's signal does not say whether it is a poweroff or a reboot. From version 252 a property does. It is empty
/// only for the power button, which is how EC2 stops or terminates an instance. Before 252, only the shutdown unit can
/// tell.
Task<std::string> announced_detail(io::Bus& bus) {
  const io::Member scheduled = logind("ScheduledShutdown");
  auto reply = co_await bus.property(scheduled);
  if (!reply) co_return "unknown";
  if (std::string detail = detail_for(json::text(*reply, "/0")); !detail.empty()) co_return detail;
  const io::Member version = systemd::manager("Version");
  reply = co_await bus.property(version);
  const bool has_property = reply && io::parse_integer(json::text(*reply).substr(0, 3)) >= 252;
  if (!has_property) co_return "unknown";
  // The property is also empty once the shutdown has been called off.
  const io::Member preparing = logind("PreparingForShutdown");
  reply = co_await bus.property(preparing);
  const bool shutting_down = reply && json::flag(*reply);
  co_return shutting_down ? "poweroff" : "unknown";
}

/// `granted` gets logind's delay as soon as that is known.
Task<> feed_details(io::Bus& bus, EventSink& sink, Duration& granted, io::AsyncEvent& fed) {
  const Instant signalled_at = io::now().mono;
  const io::Member limit = logind("InhibitDelayMaxUSec");
  auto reply = co_await bus.property(limit);
  if (reply) granted = std::min(max_delay, Duration{json::integer(*reply).value_or(0) / 1000});
  const Duration more = co_await unit_delay(bus);
  const std::string detail = co_await announced_detail(bus);
  // logind's delay is already running. The unit's starts only when systemd stops it.
  const Duration left = std::max(Duration{}, signalled_at + granted - io::now().mono);
  sink.feed(core::event::ShutdownBegan{detail, left + more});
  fed.set();
}

Task<> feed_if_late(EventSink& sink, const Duration& granted, io::AsyncEvent& fed) {
  co_await fed.wait_for(details_timeout);
  if (!fed.is_set()) sink.feed(core::event::ShutdownBegan{"unknown", std::max(Duration{}, granted - details_timeout)});
}

Task<> announce_shutdown(io::Bus& bus, EventSink& sink) {
  Duration granted = default_logind_delay;
  io::AsyncEvent fed{bus.loop()};
  co_await io::all(feed_details(bus, sink, granted, fed), feed_if_late(sink, granted, fed));
}

/// Holds a delay lock and reports each shutdown. Returns the reason when it has lost the lock.
Task<Failure> hold_delay_lock(io::Bus& bus, EventSink& sink, std::function<void()> on_locked) {
  const auto signals = bus.subscribe(logind("PrepareForShutdown"));
  if (!signals) co_return signals.error();
  const io::Member inhibit = logind("Inhibit");
  const std::vector<std::string> arguments{"shutdown", "lastcall", "Running hooks and draining", "delay"};
  auto granted = co_await bus.call(inhibit, arguments);
  if (!granted) co_return granted.error();
  auto lock = std::move(granted->descriptor);
  on_locked();
  for (bool going_down = false; !(*signals)->lost();) {
    if (going_down && lock) {
      co_await io::sleep(release_check_interval);
    } else {
      co_await (*signals)->wait();
    }
    if (auto signal = co_await (*signals)->take()) {
      going_down = json::flag(signal->body, "/0");
      if (!going_down) {
        sink.feed(core::event::ShutdownCancelled{});
        co_return fail(Cause::transient, "the shutdown was called off");
      }
      co_await announce_shutdown(bus, sink);
    }
    if (going_down && !core::delays_shutdown(sink.state(), io::now().mono)) lock = {};
  }
  co_return fail(Cause::transient, "the system bus was lost");
}

}  // namespace

Task<core::YesNo> shutdown_unit_is_active(io::Bus& bus) {
  const auto unit = co_await systemd::get_unit(bus, shutdown_unit);
  if (!unit) co_return failed_with(unit, systemd::no_such_unit) ? core::YesNo::no : core::YesNo::unknown;
  const auto state = co_await systemd::unit_property(bus, *unit, "ActiveState");
  if (!state) co_return core::YesNo::unknown;
  co_return json::text(*state) == "active" ? core::YesNo::yes : core::YesNo::no;
}

Task<> watch_logind(io::Bus& bus, EventSink& sink, std::function<void(bool)> on_lock) {
  for (int failures = 0;; ++failures) {
    const std::function on_locked = [&] {
      failures = 0;
      on_lock(true);
    };
    const Failure failure = co_await hold_delay_lock(bus, sink, on_locked);
    on_lock(false);
    log::debug("no delay lock from logind, so a shutdown is seen only through lastcall-shutdown.service: {}",
               failure.message);
    co_await io::sleep(logind_backoff.pause(failures));
  }
}

Task<core::YesNo> system_is_stopping(io::Bus& bus) {
  // While logind waits for delay locks, systemd has not been told yet.
  const io::Member preparing = logind("PreparingForShutdown");
  auto reply = co_await bus.property(preparing);
  if (reply && json::flag(*reply)) co_return core::YesNo::yes;
  const io::Member state = systemd::manager("SystemState");
  reply = co_await bus.property(state);
  if (!reply) co_return core::YesNo::unknown;
  co_return json::text(*reply) == "stopping" ? core::YesNo::yes : core::YesNo::no;
}

Task<Result<std::optional<core::event::ShutdownBegan>>> shutdown_under_way(io::Bus& bus) {
  const auto units = co_await systemd::list_units(bus);
  if (!units) co_return units.error();
  const auto starting = [](const systemd::Unit& unit) { return unit.job == "start" && unit.name.ends_with(".target"); };
  std::optional<core::event::ShutdownBegan> began;
  for (const systemd::Unit& unit : *units) {
    if (starting(unit) && unit.name == "shutdown.target") began = {"unknown"};
  }
  if (!began) co_return began;
  for (const systemd::Unit& unit : *units) {
    const std::string detail = detail_for(unit.name);
    if (starting(unit) && !detail.empty()) began->detail = detail;
  }
  began->delay = co_await unit_delay(bus);
  co_return began;
}

}  // namespace lastcall::daemon
