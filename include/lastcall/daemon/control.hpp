#pragma once

#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/io/http_server.hpp"

// The control socket's protocol: JSON over HTTP, from a command to the running agent.
namespace lastcall::daemon {

namespace control {
struct Status {};
struct Plan {
  std::optional<Duration> within;
};
/// Does the agent still need the shutdown to wait?
struct Delaying {};
}  // namespace control

using ControlRequest = std::variant<control::Status, control::Plan, control::Delaying, core::event::DrainRequested,
                                    core::event::ResumeRequested, core::event::ShutdownBegan>;

/// Its `url` is only the path.
io::Request encode_request(const ControlRequest& request);
Result<ControlRequest> parse_request(const io::Incoming& request);

struct ControlContext {
  EventSink& sink;
  WorkloadRunner& workloads;
  io::Loop& loop;
  const io::Path& hooks_dir;
};

Task<io::Reply> handle_request(ControlContext context, io::Incoming request);

}  // namespace lastcall::daemon
