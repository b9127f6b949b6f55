#pragma once

#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/io/background.hpp"

namespace lastcall::daemon {

/// Looks at each of the launch gate's conditions but the launch hooks. A drill leaves the real host's out.
class ReadinessChecker {
 public:
  ReadinessChecker(workload::Host& host, WorkloadRunner& workloads, bool drill);

  Task<core::event::ReadinessChecked> check(core::action::CheckReadiness check);

 private:
  Task<> check_cloud_init(core::event::ReadinessChecked& checked);
  Task<> check_unit(std::string pattern, core::event::ReadinessChecked& checked);

  workload::Host& host_;
  WorkloadRunner& workloads_;
  bool drill_;
  io::FileCache<std::optional<core::Wait>> cloud_init_;
};

/// What cloud-init's result.json says is still to wait for, if anything.
std::optional<core::Wait> judge_cloud_init(std::string_view result);

}  // namespace lastcall::daemon
