#pragma once

#include "checker/checker.hpp"

namespace lastcall::sim {

/// One random life of a host: a few minutes of notices and faults, and then calm until the agent is at rest or the
/// instance has gone. The seed decides everything.
class History {
 public:
  History(std::uint32_t seed, bool tracing);

  std::optional<Violation> play();

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

 private:
  // set_up.cpp
  void choose_host();
  void choose_settings();
  void choose_scripts();
  void choose_group();
  void copy_state_file();
  void add_pod();
  void add_task();
  void add_allocation();
  void add_container();

  // events.cpp
  void give_notice();
  void give_spot_notice();
  void give_maintenance_notice();
  void break_server();
  void break_host();
  void give_bad_reply();
  void act_as_another_tool();
  void reload();
  /// A worker that asks for a job every few milliseconds, for a moment.
  void offer_jobs();
  Server& any_server();

  // history.cpp
  void schedule_events();
  void become_calm();
  /// Plays EC2 and systemd, for one second.
  void supervise();
  void boot_later(std::function<void()> before = nullptr);
  /// Starts a stopped or hibernated instance. Unlike a reboot, that gives it a new `pendingTime`.
  void start_instance_later(bool launch);

  World world_;
  Timeline& timeline_ = world_.timeline;
  std::optional<Checker> checker_;

  /// The agent cannot correct a wrong clock from slow replies, so a history has one fault or the other.
  bool wrong_clock_ = false;
  bool calm_ = false;
  bool terminated_ = false;
  bool spot_fails_ = false;  ///< the interruption will not happen
  Duration stays_down_until_ = long_ago;
};

}  // namespace lastcall::sim
