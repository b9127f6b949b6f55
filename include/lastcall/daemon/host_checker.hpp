#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/io/bus.hpp"

namespace lastcall::daemon {

/// Looks at this host from time to time, so that the status can say what a notice would find. It calls no API.
class HostChecker {
 public:
  HostChecker(const config::Config& config, io::Bus& bus, EventSink& sink, WorkloadRunner& workloads)
      : config_(config), bus_(bus), sink_(sink), workloads_(workloads), wanted_(bus.loop()), progress_(bus.loop()) {}

  /// It never ends.
  Task<> run();

  /// Has it check again now.
  void request() { wanted_.set(); }

  /// The same, and ends when that check has, or the disk has timed out.
  Task<> refresh();

  [[nodiscard]] const std::optional<report::HostCheck>& latest() const { return latest_; }
  [[nodiscard]] report::ConfigState config_state() const { return config_state_; }

  void set_delay_lock(bool held) {
    if (std::exchange(has_delay_lock_, held) != held) request();
  }

 private:
  Task<> check_config();
  Task<> check_host();
  Task<> until_finished(std::uint64_t check);

  const config::Config& config_;
  io::Bus& bus_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
  std::optional<report::HostCheck> latest_;
  report::ConfigState config_state_ = report::ConfigState::current;
  bool has_delay_lock_ = false;  ///< from logind
  io::AsyncEvent wanted_;
  io::AsyncEvent progress_;
  std::uint64_t checks_begun_ = 0;
  std::uint64_t checks_finished_ = 0;
};

}  // namespace lastcall::daemon
