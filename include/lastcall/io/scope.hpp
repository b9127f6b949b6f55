#pragma once

#include "lastcall/io/sync.hpp"

namespace lastcall::io {

/// A handle to a running coroutine. Dropping the handle does not cancel it.
class Job {
 public:
  void cancel() const;
  [[nodiscard]] bool running() const { return !control_.expired(); }

 private:
  friend class Scope;
  struct Control;
  std::weak_ptr<Control> control_;
};

/// Owns coroutines. Close it before destroying anything that they use.
class Scope {
 public:
  explicit Scope(Loop& loop) : loop_(loop), idle_(loop) {}

  /// Called on the loop, it runs the task up to its first wait. An exception from the task ends the process.
  Job spawn(Task<> task);

  /// Cancels all its coroutines, and waits until they have unwound.
  Task<> close();

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  Loop& loop_;
  std::list<Job> jobs_;
  AsyncEvent idle_;
};

}  // namespace lastcall::io
