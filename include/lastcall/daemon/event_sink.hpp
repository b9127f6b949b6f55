#pragma once

#include "lastcall/core/event.hpp"
#include "lastcall/core/state.hpp"
#include "lastcall/io/task.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::daemon {

/// The agent, as its own parts see it.
class EventSink {
 public:
  virtual ~EventSink() = default;

  /// Steps the core, and carries out what it decides.
  virtual void feed(core::Event event) = 0;

  [[nodiscard]] virtual const core::State& state() const = 0;
  [[nodiscard]] virtual report::Snapshot snapshot() const = 0;
  /// By the corrected clock.
  [[nodiscard]] virtual Moment now() const = 0;

  /// Ends once the status file shows the present phase and notices, or its disk has had its time.
  virtual Task<> until_published() = 0;
  /// The same for the journal, and then for the status file. Wait for it before a change that is felt outside.
  virtual Task<> until_saved() = 0;

  /// Something in the snapshot has changed that the core does not know of.
  virtual void touch() = 0;
};

}  // namespace lastcall::daemon
