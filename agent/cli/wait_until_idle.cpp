// The commands that delay a restart of the agent. Their caller, systemd or the kubelet, has the timeout.
#include <thread>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::cli {

namespace {

/// The first release, which an upgrade may be replacing, has no `running_hooks`.
bool is_running_hooks(const json::Value& status) {
  if (const auto count = json::integer(status, "/running_hooks")) return *count > 0;
  return std::ranges::any_of(json::list(status, "/waiting"),
                             [](const json::Value& wait) { return json::text(wait, "/name").starts_with("hook "); });
}

bool is_draining(const json::Value& status) {
  return json::text(status, "/phase") == "draining" || is_running_hooks(status);
}

Exit wait_while(const Options& options, const std::function<bool(const json::Value&)>& is_busy,
                std::string_view message) {
  // No script runs for a moment between two stages, so one poll is not enough. Nor is one that gets no answer.
  constexpr int polls_to_confirm = 3;
  AgentClient agent{options};
  bool told = false;
  for (int idle_polls = 0; idle_polls < polls_to_confirm; std::this_thread::sleep_for(100ms)) {
    const auto status = agent.status(false);
    if (failed_as(status, Cause::absent)) return print_error(status.error().message, Exit::good);
    idle_polls = status && is_busy(*status) ? 0 : idle_polls + 1;
    if (idle_polls == 0 && !std::exchange(told, true)) print(message);
  }
  return Exit::good;
}

}  // namespace

Exit wait_for_hooks(const Options& options) {
  return wait_while(options, is_running_hooks, "Waiting for the running hook scripts to end.\n");
}

Exit wait_for_drain(const Options& options) {
  // The outcome's report and the release come after the drain. A receiver that is down must not hold up an upgrade.
  constexpr Duration last_calls_timeout = 25s;
  Instant drain_ended = io::now().mono;
  const auto is_busy = [&](const json::Value& status) {
    if (is_draining(status)) drain_ended = io::now().mono;
    const bool calling = json::integer(status, "/pending_calls").value_or(0) > 0;
    return is_draining(status) || (calling && io::now().mono - drain_ended < last_calls_timeout);
  };
  return wait_while(options, is_busy, "Waiting for the drain and its reports to end.\n");
}

}  // namespace lastcall::cli
