#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/bus.hpp"

namespace lastcall::daemon {

/// Checks the launch gate's conditions, except for `launch` scripts.
class ReadinessChecker {
 public:
  ReadinessChecker(const config::Config& config, io::Bus& bus, WorkloadRunner& workloads);

  Task<core::event::ReadinessChecked> check(core::action::CheckReadiness check);

 private:
  Task<> check_cloud_init(core::event::ReadinessChecked& checked);
  Task<> check_unit(std::string pattern, core::event::ReadinessChecked& checked);

  const config::Config& config_;
  io::Bus& bus_;
  WorkloadRunner& workloads_;
  io::FileCache<std::optional<core::Wait>> cloud_init_;
};

/// Why cloud-init's result.json does not allow the launch yet. None if it does.
std::optional<core::Wait> parse_cloud_init_result(std::string_view result);

}  // namespace lastcall::daemon
