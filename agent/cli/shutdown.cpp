#include "lastcall/daemon/shutdown.hpp"

#include <thread>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"

namespace lastcall::cli {

Exit shutdown(const Options& options) {
  AgentClient agent{options};
  io::Bus bus{agent.loop, io::Bus::system_address()};
  const auto began = io::block_on(agent.loop, daemon::shutdown_under_way(bus));
  if (!began)
    return print_error("cannot tell whether the system is stopping, so no hook is run: " + began.error().message,
                       Exit::good);
  if (!*began) return Exit::good;

  auto answer = agent.send(**began);
  while (answer && (answer = agent.send(daemon::control::Delaying{})) && json::flag(*answer, "/delaying"))
    std::this_thread::sleep_for(50ms);
  // With no agent there is nothing to wait for, and no reason to mark the unit failed.
  return answer ? Exit::good : print_error(answer.error().message, Exit::good);
}

}  // namespace lastcall::cli
