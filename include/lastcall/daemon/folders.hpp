#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::daemon {

/// The agent's hold on its state and run folders. Neither has to be usable for it to work.
class Folders {
 public:
  /// Fails only where another agent has them.
  static Result<Folders> claim(const config::Config& config);

  /// Whether an agent has that run folder now. Anyone may ask.
  static bool claimed(const config::Config& config);

  Result<> state;  ///< whether the state folder is fit for the journal and the control socket
  Result<> run;

 private:
  io::Fd state_lock_;
  io::Fd run_lock_;
};

/// What the agent last published.
Result<json::Value> read_status_file(const config::Config& config);

}  // namespace lastcall::daemon
