#include "lastcall/daemon/shutdown.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::daemon {
namespace {

namespace systemd = io::systemd;

constexpr Duration default_logind_delay = 5s;
constexpr Duration longest_delay = 1h;
constexpr Backoff logind_backoff{1s, 5min};

/// How long a notice waits for systemd to say what kind of shutdown it is, and how much time there is.
constexpr Duration details_timeout = 1s;

/// Kept back from the unit's TimeoutStopSec, so that its stop ends by itself.
constexpr Duration unit_margin = 1s;

io::Member logind(std::string member) {
  return {"org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager", std::move(member)};
}

/// The time that the shutdown unit's stop gives; none where it is not up.
Task<Duration> unit_delay(io::Bus& bus) {
  const std::vector<std::string> just{"lastcall-shutdown.service"};
  const auto units = co_await systemd::find_units(bus, just);
  if (!units || units->empty() || units->front().state == "inactive" || units->front().state == "failed")
    co_return Duration{};
  const auto timeout = co_await systemd::stop_timeout(bus, units->front());
  co_return timeout ? std::max(Duration{}, timeout->value_or(longest_delay) - unit_margin) : Duration{};
}

std::string detail_for(std::string_view action) {
  if (action.starts_with("poweroff") || action.starts_with("halt")) return "poweroff";
  return action.starts_with("reboot") || action.starts_with("kexec") || action.starts_with("soft-reboot") ? "reboot"
                                                                                                          : "";
}

/// logind's signal does not say which it is. From version 252 a property does, but for the power button, which is how
/// EC2 stops or terminates an instance. Before that, only the shutdown unit can tell.
Task<std::string> announced_detail(io::Bus& bus) {
  const io::Member scheduled = logind("ScheduledShutdown");
  auto reply = co_await bus.property(scheduled);
  if (std::string detail = reply && reply->enter() ? detail_for(reply->text()) : ""; !detail.empty()) co_return detail;
  const io::Member version = systemd::manager("Version");
  reply = co_await bus.property(version);
  co_return reply&& io::parse_integer(reply->text().substr(0, 3)) >= 252 ? "poweroff" : "unknown";
}

/// `granted` gets logind's delay as soon as that is known.
Task<> feed_details(io::Bus& bus, EventSink& sink, Duration& granted, io::Flag& fed) {
  const Instant heard = io::now().mono;
  const io::Member limit = logind("InhibitDelayMaxUSec");
  auto reply = co_await bus.property(limit);
  if (reply) granted = std::min(longest_delay, Duration{reply->u64() / 1000});
  const Duration more = co_await unit_delay(bus);
  const std::string detail = co_await announced_detail(bus);
  // logind's time has been running. The unit's has not, as a systemd that does not answer stops nothing.
  const Duration left = std::max(Duration{}, heard + granted - io::now().mono);
  sink.feed(core::event::ShutdownBegan{detail, left + more});
  fed.set();
}

Task<> feed_if_late(EventSink& sink, const Duration& granted, io::Flag& fed) {
  co_await io::race(fed.wait(), io::sleep(details_timeout));
  if (!fed.is_set()) sink.feed(core::event::ShutdownBegan{"unknown", std::max(Duration{}, granted - details_timeout)});
}

Task<> announce_shutdown(io::Bus& bus, EventSink& sink) {
  Duration granted = default_logind_delay;
  io::Flag fed{bus.loop()};
  co_await io::all(feed_details(bus, sink, granted, fed), feed_if_late(sink, granted, fed));
}

/// Gives why it can no longer guard.
Task<Failure> guard(io::Bus& bus, EventSink& sink, int& failures) {
  const auto signals = bus.subscribe(logind("PrepareForShutdown"));
  if (!signals) co_return signals.error();
  const io::Member inhibit = logind("Inhibit");
  const std::vector<std::string> terms{"shutdown", "lastcall", "Running hooks and draining", "delay"};
  auto granted = co_await bus.call(inhibit, terms);
  if (!granted) co_return granted.error();
  io::Fd lock = granted->descriptor();
  granted = io::Message{};  // it holds the lock too
  failures = 0;

  for (bool going_down = false; !(*signals)->lost();) {
    if (going_down && lock) {
      co_await io::sleep(20ms);
    } else {
      co_await (*signals)->wait();
    }
    if (auto signal = co_await (*signals)->take()) {
      going_down = signal->boolean();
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

Task<> watch_logind(io::Bus& bus, EventSink& sink) {
  for (int failures = 0;; ++failures) {
    const Failure failure = co_await guard(bus, sink, failures);
    log::debug("no delay lock from logind, so a shutdown is heard only through lastcall-shutdown.service: {}",
               failure.message);
    co_await io::sleep(logind_backoff.pause(failures));
  }
}

Task<core::YesNo> system_is_stopping(io::Bus& bus) {
  // While logind waits for delay locks, systemd has not been told yet.
  const io::Member preparing = logind("PreparingForShutdown");
  auto reply = co_await bus.property(preparing);
  if (reply && reply->boolean()) co_return core::YesNo::yes;
  const io::Member state = systemd::manager("SystemState");
  reply = co_await bus.property(state);
  if (!reply) co_return core::YesNo::unknown;
  co_return reply->text() == "stopping" ? core::YesNo::yes : core::YesNo::no;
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
