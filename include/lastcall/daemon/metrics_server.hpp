#pragma once

#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/io/http_server.hpp"

namespace lastcall::daemon {

/// Serves /metrics and /healthz, on an address that a reload can change.
class MetricsServer {
 public:
  MetricsServer(io::Loop& loop, EventSink& sink) : sink_(sink), scope_(loop) {}

  /// With no address it stops serving. A failure also becomes a warning in the status.
  Task<Result<>> listen(std::optional<io::Address> address);

  Task<> close() { return scope_.close(); }

 private:
  EventSink& sink_;
  io::Scope scope_;
  std::optional<io::Address> listening_;
};

}  // namespace lastcall::daemon
