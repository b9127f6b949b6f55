#pragma once

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/daemon/readiness.hpp"
#include "lastcall/workload/clients.hpp"

namespace lastcall::daemon {

/// Carries out the actions that are one call and one answer.
class Calls {
 public:
  Calls(workload::Clients& clients, const config::Config& config, EventSink& sink, WorkloadRunner& workloads)
      : bus_(clients.bus), autoscaling_(clients.api), sink_(sink), readiness_(config, clients.bus, workloads) {}

  Task<> make(core::action::DescribeInstance describe);
  Task<> make(core::action::DescribeHooks describe);
  Task<> make(core::action::SignalHook signal);
  Task<> make(core::action::CheckReadiness check);
  Task<> make(core::action::CheckShutdown check);

 private:
  io::Bus& bus_;
  aws::AutoScaling autoscaling_;
  EventSink& sink_;
  ReadinessChecker readiness_;
};

}  // namespace lastcall::daemon
