#include "lastcall/cli/agent_client.hpp"

#include <unistd.h>

#include <thread>

#include "lastcall/cli/output.hpp"
#include "lastcall/daemon/status_file.hpp"
#include "lastcall/io/pod.hpp"

namespace lastcall::cli {
namespace {

constexpr Duration request_timeout = 10s;
/// Longer than the agent allows a dry run.
constexpr Duration plan_timeout = 150s;
constexpr Duration follow_interval = 100ms;
/// Long enough for systemd to restart the agent, or for an upgrade.
constexpr Duration restart_timeout = 15s;

const char* start_advice() {
  return io::in_pod() ? "see why with: kubectl logs" : "start it with: systemctl start lastcall";
}

Task<Result<json::Value>> send_request(io::HttpClient& http, io::Path socket, daemon::ControlRequest control) {
  if (access(socket.c_str(), W_OK) != 0 && errno == EACCES)
    co_return fail(Cause::denied, "{}: permission denied; run this as root", socket.native());
  const io::SocketName name{socket};
  io::Request request = daemon::encode_request(control);
  request.url.insert(0, "http://lastcall");
  request.unix_socket = name.text();
  request.direct = true;
  request.limit = report::max_status_size;
  request.timeout = std::holds_alternative<daemon::control::Plan>(control) ? plan_timeout : request_timeout;

  const auto response = co_await http.send(std::move(request));
  if (failed_with(response, io::connection_refused) || (!response && !io::exists(socket))) {
    co_return fail(Cause::absent, "the agent is not running (nothing answers at {}); {}", socket.native(),
                   start_advice());
  }
  if (!response) co_return response.error().about("the agent");
  auto body = json::parse(response->body);
  if (body && !response->ok()) co_return Failure{Cause::blocked, json::text(*body, "/error")};
  co_return body;
}

/// Prints a line for each change between one status and the next.
class Progress {
 public:
  void show(const json::Value& status) {
    std::map<std::string, std::string> waits;
    for (const json::Value& wait : json::list(status, "/waiting"))
      waits[json::text(wait, "/name")] = json::text(wait, "/reason");
    for (const auto& [name, reason] : waits_) {
      if (!waits.contains(name)) line(fmt::format("{}: {}", name, how_it_ended(status, name)));
    }
    if (const std::string phase = json::text(status, "/phase"); std::exchange(phase_, phase) != phase) {
      const auto left = json::integer(status, "/seconds_left");
      line(left ? fmt::format("{}, {} left", phase, roughly(std::chrono::seconds{*left})) : phase,
           report::Colour::bold);
    }
    for (const auto& [name, reason] : waits) {
      if (waits_[name] != reason) line(fmt::format("{}: {}", name, reason));
    }
    waits_ = std::move(waits);
  }

 private:
  [[nodiscard]] std::string how_it_ended(const json::Value& status, const std::string& name) const {
    if (phase_ == "resuming") return name.starts_with("hook ") ? "ended" : "undone";
    for (const json::Value& problem : json::list(status, "/problems")) {
      if (json::text(problem, "/name") == name) return json::text(problem, "/cause");
    }
    return "ended";
  }

  void line(std::string_view text, report::Colour colour = report::Colour::plain) const {
    print(terminal().row(fmt::format("{:>8}  ", roughly(io::now().mono - began_)), text, colour));
  }

  Instant began_ = io::now().mono;
  std::string phase_;
  std::map<std::string, std::string> waits_;
};

}  // namespace

Result<json::Value> AgentClient::send(daemon::ControlRequest request) {
  auto answer = io::block_on(loop, send_request(http_, config.control_socket(), std::move(request)));
  if (failed_as(answer, Cause::absent)) {
    if (io::is_in_use(config.run_dir))
      return fail(Cause::absent, "the agent is running, but has no control socket; `lastcall status` says why");
    // A bad configuration may have pointed at the wrong socket.
    for (const std::string& error : config.errors) print_error(error);
  }
  config.errors.clear();  // so that a command that polls prints them at most once
  return answer;
}

Result<json::Value> AgentClient::status(bool refresh) {
  auto answer = send(daemon::control::Status{refresh});
  if (answer || failed_as(answer, Cause::transient)) return answer;
  if (io::is_in_use(config.run_dir)) return daemon::read_status_file(config);
  if (failed_as(answer, Cause::absent)) return answer;
  return fail(Cause::absent, "the agent is not running; {}", start_advice());
}

Result<json::Value> AgentClient::follow(json::Value status, bool quiet,
                                        const std::function<bool(const json::Value&)>& done) {
  Progress progress;
  for (Instant last_reply = io::now().mono;;) {
    if (!quiet) progress.show(status);
    if (done(status)) return status;
    std::this_thread::sleep_for(follow_interval);
    if (auto next = send(daemon::control::Status{})) {
      status = std::move(*next);
      last_reply = io::now().mono;
    } else if (io::now().mono - last_reply > restart_timeout) {
      return next;
    }
  }
}

}  // namespace lastcall::cli
