#pragma once

#include "lastcall/cli/setup.hpp"
#include "lastcall/daemon/control.hpp"

namespace lastcall::cli {

/// A command's connection to the running agent.
class AgentClient {
 public:
  explicit AgentClient(const Options& options) : config(load_config(options)), http_(loop) {}

  /// Fails as `blocked` if the agent refuses, and as `absent` if it is not running.
  Result<json::Value> send(daemon::ControlRequest request);

  /// Asks the agent. If the control socket cannot be used, as by a user other than root, it reads the status file.
  Result<json::Value> status(bool refresh);

  /// Prints each change in the agent's status, until `done` is true of it. It survives a restart of the agent.
  Result<json::Value> follow(json::Value status, bool quiet, const std::function<bool(const json::Value&)>& done);

  config::Config config;
  io::Loop loop;

 private:
  io::HttpClient http_;
};

}  // namespace lastcall::cli
