#include "lastcall/cli/common.hpp"

#include <unistd.h>

#include <thread>

#include "lastcall/daemon/folders.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

constexpr Duration follow_interval = 100ms;
constexpr Duration restart_patience = 15s;

void put(std::FILE* stream, std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

/// Turns one status after another into lines on what has changed.
class Progress {
 public:
  void show(const json::Value& status) {
    if (const std::string phase = json::text(status, "/phase"); std::exchange(phase_, phase) != phase) {
      const auto left = json::integer(status, "/seconds_left");
      line(left ? fmt::format("{}, {} left", phase, roughly(std::chrono::seconds{*left})) : phase, report::Ink::bold);
    }
    std::map<std::string, std::string> waits;
    for (const json::Value& wait : json::list(status, "/waiting"))
      waits[json::text(wait, "/name")] = json::text(wait, "/reason");
    for (const auto& [name, reason] : waits_) {
      if (!waits.contains(name)) line(name + ": ended");
    }
    for (const auto& [name, reason] : waits) {
      if (waits_[name] != reason) line(fmt::format("{}: {}", name, reason));
    }
    waits_ = std::move(waits);
  }

 private:
  void line(std::string_view text, report::Ink ink = report::Ink::plain) const {
    print(terminal().row(fmt::format("{:>8}  ", roughly(io::now().mono - began_)), text, ink));
  }

  Instant began_ = io::now().mono;
  std::string phase_;
  std::map<std::string, std::string> waits_;
};

}  // namespace

config::Config load_config(const Options& options) { return config::load(options.config_file, options.overrides); }

bool accept_config(const config::Config& config) {
  for (const std::string& error : config.errors) complain(error);
  return config.errors.empty();
}

workload::Workloads make_workloads(workload::Host& host) {
  workload::Workloads workloads;
  workloads.push_back(workload::make_ecs(host));
  workloads.push_back(workload::make_kubernetes(host));
  workloads.push_back(workload::make_load_balancer(host));
  workloads.push_back(workload::make_units(host));
  return workloads;
}

std::unique_ptr<workload::Host> make_host(io::Loop& loop, config::Config config) {
  return std::make_unique<workload::Host>(loop, std::move(config), aws::Environment::of_process(),
                                          io::Bus::system_address());
}

void ignore_stray_signals() {
  for (const int number : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGIO, SIGPWR, SIGSTKFLT})
    static_cast<void>(signal(number, SIG_IGN));
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) static_cast<void>(signal(number, SIG_IGN));
}

StopSignals::StopSignals(io::Loop& loop) : flag(loop), signals_(loop, SIGTERM, SIGINT, SIGHUP) {
  signals_.add(SIGQUIT);
  signals_.async_wait([this](boost::system::error_code error, int /*signal*/) {
    if (!error) flag.set();
  });
}

Result<json::Value> Remote::send(daemon::Order order) {
  auto answer = io::block_on(loop, daemon::send_order(http_, config.control_socket(), std::move(order)));
  if (failed_as(answer, Cause::absent) && daemon::agent_is_running(config)) {
    return fail(Cause::absent, "the agent is running, but has no control socket; `lastcall status` says why");
  }
  if (failed_as(answer, Cause::absent))
    accept_config(config);  // it may be why the agent was looked for in the wrong place
  config.errors.clear();
  return answer;
}

Result<json::Value> Remote::follow(json::Value status, bool quiet,
                                   const std::function<bool(const json::Value&)>& over) {
  Progress progress;
  for (Instant heard = io::now().mono;;) {
    if (!quiet) progress.show(status);
    if (over(status)) return Result<json::Value>{success, std::move(status)};
    std::this_thread::sleep_for(follow_interval);
    if (auto next = send(daemon::order::Status{})) {
      status = std::move(*next);
      heard = io::now().mono;
    } else if (io::now().mono - heard > restart_patience) {
      return next;
    }
  }
}

const report::Terminal& terminal() {
  static const report::Terminal out{log::wants_colour(STDOUT_FILENO)};
  return out;
}

void print(std::string_view text) { put(stdout, text); }

void print_json(const json::Value& value) { print(json::pretty(value) + "\n"); }

Exit complain(std::string_view message, Exit exit) {
  put(stderr, fmt::format("lastcall: {}\n", io::printable(message)));
  return exit;
}

}  // namespace lastcall::cli
