#pragma once

#include "lastcall/core/event.hpp"
#include "lastcall/core/state.hpp"
#include "lastcall/io/task.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::daemon {

/// The agent, as its own parts see it.
class Port {
 public:
  virtual ~Port() = default;

  /// Steps the core, and carries out what it decides.
  virtual void feed(core::Event event) = 0;

  [[nodiscard]] virtual const core::State& state() const = 0;
  [[nodiscard]] virtual report::Snapshot snapshot() const = 0;

  /// Ends once events take effect as they are fed, which at start-up can be a moment away.
  virtual Task<> until_running() = 0;

  /// Something in the snapshot has changed that the core does not know of.
  virtual void touch() = 0;
};

}  // namespace lastcall::daemon
