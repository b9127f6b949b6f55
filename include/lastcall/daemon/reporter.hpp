#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/report/body.hpp"
#include "lastcall/workload/clients.hpp"

namespace lastcall::daemon {

/// Sends each report that the core asks for, once.
class Reporter {
 public:
  Reporter(workload::Clients& clients, const config::Config& config, io::Scope& scope, EventSink& sink,
           WorkloadRunner& workloads)
      : clients_(clients),
        config_(config),
        scope_(scope),
        sink_(sink),
        workloads_(workloads),
        looked_up_(clients.loop) {}

  void perform(const core::action::Deliver& deliver) { scope_.spawn(send(deliver.report)); }

 private:
  Task<> send(core::Report report);
  Task<> look_up_sender();

  workload::Clients& clients_;
  const config::Config& config_;
  io::Scope& scope_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
  report::Sender sender_;
  io::Job lookup_;
  Instant wait_for_lookup_until_;
  io::AsyncEvent looked_up_;
};

}  // namespace lastcall::daemon
