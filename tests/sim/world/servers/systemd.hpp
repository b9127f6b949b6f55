#pragma once

#include "world/servers/server.hpp"
#include "world/servers/work.hpp"

namespace lastcall::sim {

struct Unit : Work {
  bool stopped_by_agent = false;
  int starts = 0;
};

/// systemd and logind. A call's method is the D-Bus member, and its body and reply are JSON lists of the arguments.
/// A call with the method AddMatch stays open, and gets one chunk for each signal.
class Systemd final : public Server {
 public:
  explicit Systemd(Timeline& timeline) : Server(timeline, "systemd", 24s) { set_latency(1ms); }

  Unit& add(std::string unit_name);
  /// Announces a shutdown through logind. `action` is poweroff, reboot or soft-reboot.
  void begin_shutdown(std::string action);
  void cancel_shutdown();
  /// Whether logind has stopped waiting for delay locks.
  [[nodiscard]] bool shutdown_may_proceed() const;
  /// The system has started, and so has every unit.
  void boot();

  std::deque<Unit> units;
  std::string shutdown;  ///< its action. Empty while the system is running
  Duration shutdown_began = long_ago;
  Duration inhibit_delay = 90s;
  int locks = 0;

  /// Signals need no round trip, so they work whatever the fault.
  void subscribe(const CallPtr& call) { subscribers_.push_back(call); }

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] std::string describe(const Call& call) const override { return call.method + " " + call.body; }
  [[nodiscard]] json::Value property(const std::string& path, const std::string& property_name) const;
  [[nodiscard]] json::Value list_units() const;
  void start(Unit& unit);
  void stop(Unit& unit);
  void emit(std::string_view signal, const json::array& arguments);

  std::vector<CallPtr> subscribers_;
};

}  // namespace lastcall::sim
