#pragma once

#include <memory>

#include "lastcall/workload/events.hpp"

namespace lastcall::workload {

using core::Answer;
using core::YesNo;

/// What `status` says about a workload at rest.
struct Summary {
  std::string drains{};   ///< such as "target group web". Empty if there is nothing
  std::string problem{};  ///< why a drain would not work now
};

/// Something that runs work on this host or sends it requests: a scheduler, a load balancer, containers, units.
///
/// In a drain, the core calls `prepare` and `watch` together, and then `remove` for each item when its time comes. The
/// drain ends when `watch` has reported every item gone. If the drain is called off, the core calls `undo`.
///
/// A workload tries each step once and answers with what it saw. Order, timing and retries belong to the core, and
/// core/answer.hpp says what it does with each answer.
class Workload {
 public:
  virtual ~Workload() = default;

  [[nodiscard]] virtual core::Traits traits() const = 0;

  /// Whether this host has the workload, by its settings or local files. Unless yes, only `discover` and `undo` are
  /// called.
  virtual Task<YesNo> present() = 0;

  /// Fetches at start-up what would cost time in a drain. It is repeated while it answers `not_yet`.
  virtual Task<Answer> discover(WorkloadEvents& /*events*/) { co_return Answer::done(); }

  /// Stops new work from arriving. It never runs at the same time as `undo`.
  ///
  /// It is repeated throughout the drain, with `recheck` set once it has answered `done`. If another tool has reverted
  /// the change, it makes the change again when the request says `enforce`, and otherwise answers `not_yet`.
  virtual Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) = 0;

  /// Lists the items, then reports each change until it is cancelled or fails.
  virtual Task<Answer> watch(WorkloadEvents& events, bool may_have_work) = 0;

  /// Asks one item to stop, or forces it. `done` means only that the request was accepted. `nothing_to_do` means that
  /// the server does not know the item.
  virtual Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) = 0;

  /// Reverts what the undo record says. It is repeated until it answers `done` or `nothing_to_do`.
  virtual Task<Answer> undo(WorkloadEvents& events) = 0;

  /// Ends when the changes that it left running in the background have been made. After a reload, the `undo` of the
  /// workload that replaces it waits for that.
  virtual Task<> until_writes_finish() { co_return; }

  /// For the launch gate: whether the host can take work, and if asked, whether it already has some.
  virtual Task<core::Readiness> ready(bool /*look_for_work*/) { co_return core::Readiness{}; }

  /// What a drain would do and find now. It changes nothing.
  virtual Task<Result<core::Preview>> dry_run(WorkloadEvents& events) = 0;

  /// It is called at rest, so it may read this host but must call no API.
  virtual Task<Summary> summarise(WorkloadEvents& events) = 0;

  /// For reports. It may call its server if it does not know yet.
  virtual Task<core::ClusterNames> cluster_names() { co_return core::ClusterNames{}; }

  /// Records a drain's outcome with the workload's own server, if that has a place for it. It is not retried.
  virtual Task<> announce(core::Outcome /*outcome*/, std::string /*summary*/) { co_return; }
};

using Workloads = std::vector<std::unique_ptr<Workload>>;

}  // namespace lastcall::workload
