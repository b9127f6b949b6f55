#pragma once

#include "lastcall/aws/instance.hpp"
#include "lastcall/daemon/event_sink.hpp"

namespace lastcall::daemon {

/// How long a notice waits for the instance's identity.
inline constexpr Duration identity_timeout = 250ms;

/// Reads the instance's identity, and gives it to the core once.
class IdentityReader {
 public:
  IdentityReader(io::Loop& loop, aws::Instance& instance, EventSink& sink)
      : instance_(instance), sink_(sink), polled_(loop), reported_(loop) {}

  /// Retries until it has the identity.
  Task<> run();

  /// Call it before the core gets a poll, so that an identity that is already known gets there first.
  void on_poll();

  Task<> until_reported() { return reported_.wait(); }

 private:
  void report();

  aws::Instance& instance_;
  EventSink& sink_;
  io::AsyncEvent polled_;
  io::AsyncEvent reported_;
};

}  // namespace lastcall::daemon
