#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/host_checker.hpp"
#include "lastcall/daemon/metrics_server.hpp"
#include "lastcall/daemon/storage.hpp"
#include "lastcall/workload/clients.hpp"

namespace lastcall::daemon {

struct ReloadReport {
  std::vector<std::string> errors{};         ///< if there is any, nothing has changed
  std::vector<std::string> changed{};        ///< keys
  std::vector<std::string> needs_restart{};  ///< keys, and the environment file
  std::vector<std::string> warnings{};       ///< what was applied, but does not work
  bool deferred = false;                     ///< it is applied after the drain's outcome
};

/// Reads the configuration's files again, and applies them to the running agent.
class Reloader {
 public:
  Reloader(workload::Clients& clients, config::Config& running, EventSink& sink, WorkloadRunner& workloads,
           MetricsServer& metrics, HostChecker& host, Storage& storage)
      : clients_(clients),
        running_(running),
        sink_(sink),
        workloads_(workloads),
        metrics_(metrics),
        host_(host),
        storage_(storage),
        mutex_(clients.loop, 1),
        may_apply_(clients.loop) {}

  Task<ReloadReport> reload();

  /// Applies a deferred reload once the drain allows it. It never ends.
  Task<> apply_deferred();

  /// Call it after each step of the core.
  void on_step();

 private:
  /// It fails if the metrics cannot be served. All else is applied even so.
  Task<Result<>> apply(config::Config next);

  workload::Clients& clients_;
  config::Config& running_;
  EventSink& sink_;
  WorkloadRunner& workloads_;
  MetricsServer& metrics_;
  HostChecker& host_;
  Storage& storage_;
  io::AsyncSemaphore mutex_;
  std::optional<config::Config> deferred_;
  io::AsyncEvent may_apply_;
};

}  // namespace lastcall::daemon
