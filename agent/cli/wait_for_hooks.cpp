#include <thread>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"

namespace lastcall::cli {

Exit wait_for_hooks(const Options& options) {
  // No script runs for a moment between two stages, so one look is not enough.
  constexpr int looks_to_confirm = 3;
  AgentClient agent{options};
  bool told = false;
  for (int quiet_looks = 0; quiet_looks < looks_to_confirm; std::this_thread::sleep_for(100ms)) {
    const auto status = agent.status(false);
    if (!status) return print_error(status.error().message, Exit::good);  // there is nothing to wait for
    quiet_looks = json::integer(*status, "/running_hooks") > 0 ? 0 : quiet_looks + 1;
    if (quiet_looks == 0 && !std::exchange(told, true)) print("Waiting for the running hook scripts to end.\n");
  }
  return Exit::good;
}

}  // namespace lastcall::cli
