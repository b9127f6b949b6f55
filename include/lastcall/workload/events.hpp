#pragma once

#include "lastcall/core/workload.hpp"
#include "lastcall/io/task.hpp"

namespace lastcall::workload {

/// A workload's link to the core.
class WorkloadEvents {
 public:
  virtual ~WorkloadEvents() = default;

  /// What the workload needs to undo its changes, as set by this process or an earlier one. Empty after an undo.
  [[nodiscard]] virtual std::string undo_record() const = 0;
  virtual void set_undo_record(std::string record) = 0;
  /// Ends when the record is in the state file, or the disk has timed out. Await it before making the change.
  virtual Task<> saved() = 0;

  /// Ends when status.json shows the drain. It fails if that cannot be written.
  virtual Task<Result<>> status_written() = 0;

  /// Reports all of the workload's items.
  virtual void list(std::vector<core::Item> items) = 0;
  virtual void changed(core::Item item) = 0;
  virtual void gone(std::string id) = 0;

  /// Adds a problem to the outcome.
  virtual void report(core::Problem problem) = 0;

  /// The name of the instance's Auto Scaling group, or none if it is in no group. The core looks it up if it must.
  virtual Task<Result<std::optional<std::string>>> group() = 0;
  /// Waits until the core knows the group. Unlike `group`, it starts no look-up.
  virtual Task<> wait_for_group() = 0;

  /// Runs a task in the background.
  virtual void spawn(Task<> task) = 0;
};

}  // namespace lastcall::workload
