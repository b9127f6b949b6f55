#pragma once

#include "lastcall/io/sync.hpp"
// After Asio's other headers, which need <utility> first.
#include <boost/asio/signal_set.hpp>

namespace lastcall::cli {

/// Makes a failed write an ordinary error, and keeps signals that mean nothing here from ending the process.
void ignore_stray_signals();

/// Sets an event at SIGTERM, SIGINT, SIGHUP or SIGQUIT.
class StopSignals {
 public:
  explicit StopSignals(io::Loop& loop);
  io::AsyncEvent received;

 private:
  boost::asio::signal_set signals_;
};

}  // namespace lastcall::cli
