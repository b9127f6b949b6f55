#pragma once

#include "lastcall/core/workload.hpp"
#include "lastcall/workload/finding.hpp"
#include "lastcall/workload/host.hpp"

namespace lastcall::workload {

using core::Answer;
using core::YesNo;

/// What a workload can tell the core, besides its answers.
class WorkloadEvents {
 public:
  virtual ~WorkloadEvents() = default;

  /// How to undo its changes, as it was last set in this process or an earlier one. Empty after an undo.
  [[nodiscard]] virtual std::string record() const = 0;
  virtual void set_record(std::string record) = 0;
  /// Ends once the record is in the journal, or the disk has had its time. Wait for it before the change.
  virtual Task<> saved() = 0;

  virtual void list(std::vector<core::Item> items) = 0;
  virtual void changed(core::Item item) = 0;
  virtual void gone(std::string id) = 0;

  /// Something for the outcome to name.
  virtual void note(core::Problem problem) = 0;

  /// Runs a task that no answer depends on.
  virtual void spawn(Task<> task) = 0;
};

/// Something that runs on this host, or sends it work. It does as it is told, once, and answers with what it saw.
/// The core decides order, times and retries: core/answer.hpp says what it does with each answer.
class Workload {
 public:
  virtual ~Workload() = default;

  [[nodiscard]] virtual core::Traits traits() const = 0;

  /// Whether this host has it, by the settings or a local look. Unless it does, only `discover` and `undo` are called.
  virtual Task<YesNo> present() = 0;

  /// Learns, at start-up, what would cost time in a drain. It is repeated while it answers `not_yet`.
  virtual Task<Answer> discover() { co_return Answer::done(); }

  /// Stops new work from coming. It never overlaps `undo`.
  /// It is repeated while the drain lasts, with `recheck` once it has been `done`. Where another tool has reverted the
  /// change, it makes it again if the request says to enforce it. While the change stays reverted it answers `not_yet`.
  virtual Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) = 0;

  /// Lists the items, then reports each change until it is cancelled. It runs beside `prepare`.
  virtual Task<Answer> watch(WorkloadEvents& events, bool may_have_work) = 0;

  /// Asks one item to leave, or makes it. `done` is only that this was accepted, and `nothing_to_do` that the server
  /// does not know the item.
  virtual Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) = 0;

  /// It is repeated until it answers `done` or `nothing_to_do`, which drop the record.
  virtual Task<Answer> undo(WorkloadEvents& events) = 0;

  /// For the launch gate.
  virtual Task<core::Readiness> ready(bool /*look_for_work*/) { co_return core::Readiness{}; }

  /// The items that a drain would find now, with what would block them. It changes nothing.
  virtual Task<Result<std::vector<core::Item>>> survey() = 0;

  /// For `doctor`: tries what a drain needs, as far as that changes nothing.
  virtual Task<Findings> examine() { co_return Findings{}; }
};

using Workloads = std::vector<std::unique_ptr<Workload>>;

std::unique_ptr<Workload> make_load_balancer(Host& host);
std::unique_ptr<Workload> make_kubernetes(Host& host);
std::unique_ptr<Workload> make_ecs(Host& host);
std::unique_ptr<Workload> make_units(Host& host);

}  // namespace lastcall::workload
