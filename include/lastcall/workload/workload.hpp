#pragma once

#include <memory>

#include "lastcall/workload/events.hpp"

namespace lastcall::workload {

using core::Answer;
using core::YesNo;

/// Something that runs work on this host or sends it requests: Kubernetes, ECS, load balancers, systemd units.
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

  /// For the launch gate: whether the host can take work, and if asked, whether it already has some.
  virtual Task<core::Readiness> ready(bool /*look_for_work*/) { co_return core::Readiness{}; }

  /// The items that a drain would find now, and what would block them. It changes nothing.
  virtual Task<Result<std::vector<core::Item>>> dry_run(WorkloadEvents& events) = 0;
};

using Workloads = std::vector<std::unique_ptr<Workload>>;

}  // namespace lastcall::workload
