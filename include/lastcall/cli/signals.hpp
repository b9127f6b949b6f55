#pragma once

#include "lastcall/io/sync.hpp"
// After Asio's other headers, which need <utility> first.
#include <boost/asio/signal_set.hpp>

namespace lastcall::cli {

/// Makes a failed write an ordinary error, and keeps signals that mean nothing here from ending the process.
void ignore_stray_signals();

/// "USR1", "SIGUSR1" or "10", in any letter case.
std::optional<int> parse_signal(std::string_view text);

/// Calls a function at each of some signals.
class SignalHandler {
 public:
  SignalHandler(io::Loop& loop, std::initializer_list<int> numbers, std::function<void()> on_signal);

 private:
  void wait();

  boost::asio::signal_set signals_;
  std::function<void()> on_signal_;
};

}  // namespace lastcall::cli
