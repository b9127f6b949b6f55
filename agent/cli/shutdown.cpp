#include "lastcall/daemon/shutdown.hpp"

#include <thread>

#include "lastcall/cli/common.hpp"

namespace lastcall::cli {

Exit shutdown(const Options& options) {
  Remote remote{options};
  io::Bus bus{remote.loop, io::Bus::system_address()};
  const auto began = io::block_on(remote.loop, daemon::shutdown_under_way(bus));
  if (!began)
    return complain("cannot tell whether the system is stopping, so no hook is run: " + began.error().message,
                    Exit::good);
  if (!*began) return Exit::good;

  auto answer = remote.send(**began);
  while (answer && (answer = remote.send(daemon::order::Delaying{})) && json::flag(*answer, "/delaying"))
    std::this_thread::sleep_for(50ms);
  // With no agent there is nothing to wait for, and no reason to mark the unit failed.
  return answer ? Exit::good : complain(answer.error().message, Exit::good);
}

}  // namespace lastcall::cli
