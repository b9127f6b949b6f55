#include "lastcall/cli/signals.hpp"

#include <csignal>
#include <cstring>

#include "lastcall/io/text.hpp"

namespace lastcall::cli {

void ignore_stray_signals() {
  for (const int number : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGIO, SIGPWR, SIGSTKFLT})
    static_cast<void>(signal(number, SIG_IGN));
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) static_cast<void>(signal(number, SIG_IGN));
}

std::optional<int> parse_signal(std::string_view text) {
  const std::string wanted = io::lower(text);
  for (int number = 1; number < NSIG; ++number) {
    const char* abbreviation = sigabbrev_np(number);
    const std::string name = io::lower(abbreviation ? abbreviation : std::to_string(number));
    if (wanted == name || wanted == "sig" + name || wanted == std::to_string(number)) return number;
  }
  return std::nullopt;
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
