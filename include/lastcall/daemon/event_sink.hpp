#pragma once

#include "lastcall/core/event.hpp"
#include "lastcall/core/state.hpp"
#include "lastcall/io/task.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::daemon {

/// The Agent, as its own parts see it.
class EventSink {
 public:
  virtual ~EventSink() = default;

  /// Steps the core, and carries out the actions that it returns.
  virtual void feed(core::Event event) = 0;
  /// Ends when the core next gets an answer about the instance's Auto Scaling group.
  virtual Task<> next_group_reply() = 0;

  [[nodiscard]] virtual const core::State& state() const = 0;
  /// True while a poll that repeats the last one would change nothing, and so need not be fed.
  [[nodiscard]] virtual bool at_rest() const = 0;
  [[nodiscard]] virtual report::Snapshot snapshot() const = 0;

  /// By the corrected clock.
  [[nodiscard]] virtual Timestamp now() const = 0;

  /// Ends when the status file shows the current phase and notices, or its disk has timed out.
  virtual Task<> until_published() = 0;
  /// The same for the state file, and then the status file. Await it before changing anything outside the agent.
  virtual Task<> until_saved() = 0;
  /// Fails unless the status file shows the current phase and notices.
  virtual Task<Result<>> status_written() = 0;

  /// Something in the snapshot has changed that the core does not know about.
  virtual void status_changed() = 0;

  /// Sets the status warning for `subject` to the failure, or clears it on success. A new warning is also logged.
  virtual void set_warning(const std::string& subject, const Result<>& result) = 0;
};

}  // namespace lastcall::daemon
