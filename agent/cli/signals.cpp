#include "lastcall/cli/signals.hpp"

#include <csignal>

namespace lastcall::cli {

void ignore_stray_signals() {
  for (const int number : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGIO, SIGPWR, SIGSTKFLT})
    static_cast<void>(signal(number, SIG_IGN));
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) static_cast<void>(signal(number, SIG_IGN));
}

StopSignals::StopSignals(io::Loop& loop) : received(loop), signals_(loop, SIGTERM, SIGINT, SIGHUP) {
  signals_.add(SIGQUIT);
  signals_.async_wait([this](boost::system::error_code error, int /*signal*/) {
    if (!error) received.set();
  });
}

}  // namespace lastcall::cli
