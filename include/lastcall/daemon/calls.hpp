#pragma once

#include "lastcall/daemon/readiness.hpp"

namespace lastcall::daemon {

/// Carries out the actions that are one call and one answer.
class Calls {
 public:
  Calls(workload::Host& host, EventSink& sink, WorkloadRunner& workloads, bool drill)
      : host_(host), sink_(sink), readiness_(host, workloads, drill) {}

  Task<> make(core::action::DescribeInstance describe);
  Task<> make(core::action::DescribeHooks describe);
  Task<> make(core::action::SignalHook signal);
  Task<> make(core::action::CheckReadiness check);
  Task<> make(core::action::CheckShutdown check);
  Task<> make(core::action::Deliver deliver);

 private:
  workload::Host& host_;
  EventSink& sink_;
  ReadinessChecker readiness_;
};

}  // namespace lastcall::daemon
