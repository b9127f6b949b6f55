#include "lastcall/cli/signals.hpp"

#include <csignal>

namespace lastcall::cli {

void ignore_stray_signals() {
  for (const int number : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGIO, SIGPWR, SIGSTKFLT})
    static_cast<void>(signal(number, SIG_IGN));
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) static_cast<void>(signal(number, SIG_IGN));
}

SignalHandler::SignalHandler(io::Loop& loop, std::initializer_list<int> numbers, std::function<void()> on_signal)
    : signals_(loop), on_signal_(std::move(on_signal)) {
  for (const int number : numbers) signals_.add(number);
  wait();
}

void SignalHandler::wait() {
  signals_.async_wait([this](boost::system::error_code error, int /*signal*/) {
    if (error) return;
    on_signal_();
    wait();
  });
}

}  // namespace lastcall::cli
