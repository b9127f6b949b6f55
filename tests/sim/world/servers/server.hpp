#pragma once

#include <deque>

#include "lastcall/io/http.hpp"
#include "lastcall/io/json.hpp"
#include "world/timeline.hpp"

namespace lastcall::sim {

/// One request and its reply, shared by the client and the server.
struct Call {
  std::string method;
  std::string path;  ///< with its query
  std::vector<std::string> headers{};
  std::string body{};
  Duration sent{};

  std::deque<std::string> chunks{};
  std::optional<Result<io::Response>> reply{};
  std::function<void()> wake{};  ///< tells the client that something has arrived
  Duration closed = never;       ///< when the client hung up
  Duration last_arrival{};
  bool lost = false;  ///< nothing that the server sends arrives

  [[nodiscard]] bool open() const { return closed == never; }
  [[nodiscard]] std::string header(std::string_view name) const;
  /// From the query, or else from a form in the body. It is not decoded.
  [[nodiscard]] std::string parameter(std::string_view name) const;
};
using CallPtr = std::shared_ptr<Call>;

enum class Fault : std::uint8_t { none, errors, throttles, denies, refuses, hangs, loses_replies };
constexpr auto names_of(Fault /*tag*/) {
  return names("works", "fails", "throttles", "denies", "refuses connections", "hangs", "loses its replies");
}

/// What all servers share: latency and faults. A server drops a request whose client hangs up before it is handled.
class Server {
 public:
  /// Slower than `max_latency`, the server counts as down.
  Server(Timeline& timeline, std::string name, Duration max_latency = never)
      : timeline_(timeline), name_(std::move(name)), max_latency_(max_latency) {}
  virtual ~Server() = default;

  void receive(const CallPtr& call);

  void set_fault(Fault fault, int percent = 100);
  /// `before` passes until a request takes effect, and `after` until its reply arrives.
  void set_latency(Duration before, Duration after = 1ms);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Duration latency() const { return before_ + after_; }
  /// From when a client that backs off for at most `max_backoff` must be getting answers again.
  [[nodiscard]] Duration recovered(Duration max_backoff = 1min) const;

  std::optional<Duration> retry_after;  ///< sent with throttling
  bool jitter = false;                  ///< each call takes a random part of the latency
  int calls = 0;
  Duration last_denial = long_ago;
  std::function<void(const Call&)> on_request;
  std::function<void(const Call&, const io::Response&)> on_reply;  ///< called as it arrives

 protected:
  /// Returns none if it will answer later.
  virtual std::optional<io::Response> handle(const CallPtr& call) = 0;
  /// An error reply in this server's protocol.
  [[nodiscard]] virtual io::Response error(int status) const { return {status}; }
  [[nodiscard]] virtual std::string describe(const Call& call) const { return call.method + " " + call.path; }

  void send_chunk(const CallPtr& call, std::string chunk);
  void send_reply(const CallPtr& call, Result<io::Response> reply);
  void lose(const CallPtr& call);
  void record_trouble(Duration until);
  void record(Op op, std::string object, const Call& call, Duration grace = {});

  Timeline& timeline_;
  bool traced_ = true;
  std::function<Duration()> date_error_;

 private:
  [[nodiscard]] bool down() const { return fault_ != Fault::none || latency() > max_latency_; }
  void serve(const CallPtr& call, Fault fault);
  void deliver(const CallPtr& call, std::function<void()> arrive);
  Duration delay(Duration usual) { return jitter ? timeline_.between(usual / 2, usual) : usual; }

  std::string name_;
  Duration max_latency_;
  Duration before_ = 10ms;
  Duration after_ = 1ms;
  Fault fault_ = Fault::none;
  int fault_percent_ = 100;
  Duration first_trouble_ = never;
  Duration last_trouble_ = long_ago;
  Duration latency_settled_ = long_ago;  ///< when the calls from before the last change of latency had ended
  std::vector<CallPtr> lost_;
};

/// A server of AWS's Query protocol.
class QueryServer : public Server {
 protected:
  using Server::Server;

  [[nodiscard]] io::Response error(int status) const override;
  [[nodiscard]] std::string describe(const Call& call) const override { return call.parameter("Action"); }
  static io::Response error(int status, std::string_view code, std::string_view message);
  static io::Response result(const Call& call, std::string_view content);
};

}  // namespace lastcall::sim
