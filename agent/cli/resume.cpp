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
  const bool had_work = status && resuming(*status);
  if (status) status = agent.follow(*status, options.json, over);
  if (!status) return print_error(status.error().message);

  if (options.json) print_json(*status);
  const char* problems = json::text(*status, "/episode").empty() ? "/last_episode/problems" : "/problems";
  for (const json::Value& problem : json::list(*status, problems)) {
    if (had_work && json::text(problem, "/name").starts_with("hook resume/"))
      print_error(fmt::format("{}: {}", json::text(problem, "/name"), json::text(problem, "/cause")));
  }
  if (resuming(*status))
    print_error("some changes are not undone yet; the agent keeps trying, and `lastcall status` says why");
  return Exit::good;
}

}  // namespace lastcall::cli
