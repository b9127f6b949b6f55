#pragma once

#include "lastcall/cli/commands.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/report/terminal.hpp"

// What the commands share.
namespace lastcall::cli {

config::Config load_config(const Options& options);

/// Says what is wrong with the configuration, if anything. True where all is well.
bool accept_config(const config::Config& config);

/// Every workload that there is. A new one takes one line here.
workload::Workloads make_workloads(workload::Host& host);

/// The real host, by this process's environment.
std::unique_ptr<workload::Host> make_host(io::Loop& loop, config::Config config);

/// A write that fails is then an error to handle, and a signal that means nothing here does not end the process.
void ignore_stray_signals();

/// Sets a flag at SIGTERM, SIGINT, SIGHUP or SIGQUIT.
class StopSignals {
 public:
  explicit StopSignals(io::Loop& loop);
  io::Flag flag;

 private:
  boost::asio::signal_set signals_;
};

/// A command's line to the running agent.
class Remote {
 public:
  explicit Remote(const Options& options) : config(load_config(options)), http_(loop) {}

  Result<json::Value> send(daemon::Order order);

  /// Prints each change in what the agent is doing, until `over` says so of its status. It outlasts a restart.
  Result<json::Value> follow(json::Value status, bool quiet, const std::function<bool(const json::Value&)>& over);

  config::Config config;
  io::Loop loop;

 private:
  io::HttpClient http_;
};

const report::Terminal& terminal();
void print(std::string_view text);
void print_json(const json::Value& value);
Exit complain(std::string_view message, Exit exit = Exit::failed);

}  // namespace lastcall::cli
