#pragma once

#include "lastcall/daemon/control.hpp"
#include "world/host/agent_process.hpp"
#include "world/host/jobs.hpp"
#include "world/host/scripts.hpp"
#include "world/servers/systemd.hpp"

namespace lastcall::sim {

/// The instance: its clocks, disk and scripts, and the agent on it.
class Host {
 public:
  enum class Power : std::uint8_t { on, off, hibernated };

  Host(Timeline& time, Systemd& init)
      : timeline(time), systemd(init), disk(time), scripts(time, disk), jobs(time, disk) {}

  void start_agent(const Program& program = run_agent);
  /// SIGTERM.
  void stop_agent();
  /// SIGKILL, which systemd also sends to its scripts.
  void kill_agent();
  /// SIGKILL, at the wait that the agent reaches after this many more.
  void kill_agent_after(int waits) { waits_to_live_ = waits; }
  /// The agent gets no CPU for this long.
  void pause_agent(Duration length) { paused_until_ = timeline.now() + length; }
  /// Sends a request to the control socket. False if nothing listens.
  bool command(const daemon::ControlRequest& request, std::function<void(const io::Reply&)> on_reply = {});

  void power_off();
  void boot();
  /// User space restarts, and the kernel and its boot id stay.
  void soft_reboot();
  void hibernate();
  void wake();

  [[nodiscard]] Power power() const { return power_; }
  [[nodiscard]] bool agent_running() const { return process_ != nullptr; }
  /// Since when the agent has been running without a break. `never` if it is not, or has been told to stop.
  [[nodiscard]] Duration agent_since() const { return agent_since_; }
  [[nodiscard]] int agent_exits() const { return agent_exits_; }
  [[nodiscard]] int boots() const { return boots_; }
  [[nodiscard]] std::string boot_id() const { return fmt::format("{}-boot-{}", name, boots_); }
  [[nodiscard]] Duration uptime() const { return timeline.now() - booted_; }
  [[nodiscard]] Duration time_asleep() const { return asleep_; }

  // For the World's loop.
  /// Runs the agent until it waits for something.
  void run_agent_until_idle();
  [[nodiscard]] Duration next_timer() const;
  void fire_next_timer();

  Timeline& timeline;
  Systemd& systemd;
  Disk disk;
  Scripts scripts;
  Jobs jobs;
  std::string name = "host";
  Duration clock_error{};
  io::Environment environment;
  std::map<std::string, Server*, std::less<>> servers;  ///< by the start of their URLs, or their sockets
  std::function<void()> on_agent_exit;
  Duration last_watchdog_ping = long_ago;

 private:
  [[nodiscard]] Duration blocked_until() const { return std::max(paused_until_, disk.blocked_until); }
  void end_process(std::string_view how);

  Power power_ = Power::on;
  int boots_ = 1;
  int agent_exits_ = 0;
  Duration booted_ = -1h;
  Duration asleep_{};
  Duration hibernated_at_{};
  Duration agent_since_ = never;
  Duration paused_until_ = long_ago;
  std::optional<int> waits_to_live_;
  std::unique_ptr<AgentProcess> process_;
};

}  // namespace lastcall::sim
