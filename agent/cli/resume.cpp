#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::cli {
namespace {

/// An undo can stay blocked for good, for example by an autoscaler's taint. The agent keeps trying, but this command
/// ends.
constexpr Duration undo_timeout = 10s;

}  // namespace

Exit resume(const Options& options) {
  AgentClient agent{options};
  const auto resuming = [](const json::Value& status) { return json::text(status, "/phase") == "resuming"; };
  Instant limit = io::now().mono + undo_timeout;
  const auto over = [&](const json::Value& status) {
    if (json::integer(status, "/running_hooks") > 0) limit = io::now().mono + undo_timeout;
    return !resuming(status) || io::now().mono > limit;
  };
  auto status = agent.send(core::event::ResumeRequested{});
  if (status) status = agent.follow(*status, options.json, over);
  if (!status) return print_error(status.error().message);

  if (options.json) print_json(*status);
  if (resuming(*status))
    print_error("some changes are not undone yet; the agent keeps trying, and `lastcall status` says why");
  return Exit::good;
}

}  // namespace lastcall::cli
