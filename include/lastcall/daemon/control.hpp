#pragma once

#include "lastcall/daemon/workload_runner.hpp"
#include "lastcall/io/http_server.hpp"

// What the commands say to the running agent: JSON over HTTP, on the control socket.
namespace lastcall::daemon {

namespace order {
struct Status {};
struct Plan {
  std::optional<Duration> within;
};
/// Whether a shutdown is still to be kept waiting.
struct Delaying {};
}  // namespace order

using Order = std::variant<order::Status, order::Plan, order::Delaying, core::event::DrainRequested,
                           core::event::ResumeRequested, core::event::ShutdownBegan>;

Result<Order> parse_order(const io::Incoming& request);

Task<io::Reply> answer_order(EventSink& sink, WorkloadRunner& workloads, workload::Host& host, io::Incoming request);

/// The other end. A refusal fails as blocked, and no agent as absent.
Task<Result<json::Value>> send_order(io::HttpClient& http, io::Path socket, Order order);

}  // namespace lastcall::daemon
