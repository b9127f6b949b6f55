#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/workload_runner.hpp"

namespace lastcall::daemon {

/// Makes dry runs.
class Planner {
 public:
  Planner(io::Loop& loop, const config::Config& config, EventSink& sink, WorkloadRunner& workloads)
      : loop_(loop), config_(config), sink_(sink), workloads_(workloads) {}

  /// What `drain --dry-run --json` prints. With no request, it is the plan for the active notices.
  Task<json::Value> plan(std::optional<core::event::DrainRequested> request);

  Task<> log_plan();

 private:
  io::Loop& loop_;
  const config::Config& config_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
};

}  // namespace lastcall::daemon
