#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/io/scope.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::daemon {

/// Passes the core's actions to the workloads, and makes sure that each is answered within a timeout.
class WorkloadRunner {
 public:
  WorkloadRunner(io::Scope& scope, EventSink& sink, workload::Workloads workloads);
  WorkloadRunner(const WorkloadRunner&) = delete;
  WorkloadRunner& operator=(const WorkloadRunner&) = delete;
  ~WorkloadRunner();

  [[nodiscard]] std::vector<core::Traits> traits() const;

  /// Whether a scheduler could move this host's work.
  Task<bool> clustered();

  /// From the first workload that names this host.
  Task<core::ClusterNames> cluster_names();

  /// `on_end` is called as each workload's discovery ends.
  void discover(std::function<void()> on_end);

  /// For a reload. The old one's calls are cancelled, and get no answer. Returns the new one's traits.
  core::Traits replace(core::WorkloadId id, std::unique_ptr<workload::Workload> workload);
  void discover_again();

  void perform(const core::action::Prepare& prepare);
  void perform(const core::action::Watch& watch);
  void perform(const core::action::Remove& remove);
  void perform(const core::action::Cancel& cancel);
  void perform(const core::action::Undo& undo);
  void perform(const core::action::Announce& announce);

  Task<std::vector<core::Readiness>> ready(bool look_for_work);

  /// One answer for each workload.
  Task<std::vector<Result<core::Preview>>> dry_run();

  /// Only the workloads that have something to drain, or a problem.
  Task<std::vector<report::WorkloadSummary>> summarise();

 private:
  class Slot;
  Slot& slot(core::WorkloadId id);

  std::function<void()> on_discovered_;
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace lastcall::daemon
