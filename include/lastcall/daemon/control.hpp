#pragma once

#include "lastcall/daemon/plan.hpp"
#include "lastcall/daemon/reloader.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/io/http_server.hpp"

// The control socket's protocol: JSON over HTTP, from a command to the running agent.
namespace lastcall::daemon {

namespace control {
struct Status {
  bool refresh = false;  ///< check the host and the configuration's files first
};
struct Plan {
  core::event::DrainRequested drain;
};
struct Reload {};
/// Does the agent still need the shutdown to wait?
struct Delaying {};
}  // namespace control

using ControlRequest =
    std::variant<control::Status, control::Plan, control::Reload, control::Delaying, core::event::DrainRequested,
                 core::event::ResumeRequested, core::event::ShutdownBegan>;

/// In bytes. A reason is copied into every report and the Node's condition.
inline constexpr std::size_t max_reason = 500;

inline bool can_rehearse(std::optional<core::NoticeKind> kind) {
  return kind == core::NoticeKind::spot || kind == core::NoticeKind::scale_in;
}

/// Its `url` is only the path.
io::Request encode_request(const ControlRequest& request);
Result<ControlRequest> parse_request(const io::Incoming& request);

struct ControlContext {
  EventSink& sink;
  HostChecker& host;
  Planner& planner;
  Reloader& reloader;
};

Task<io::Reply> handle_request(ControlContext context, io::Incoming request);

}  // namespace lastcall::daemon
