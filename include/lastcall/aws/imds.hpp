#pragma once

#include "lastcall/aws/environment.hpp"
#include "lastcall/core/latency.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/io/sync.hpp"

namespace lastcall::aws {

/// The instance metadata service, version 2 only.
class Imds {
 public:
  using Body = std::optional<std::string>;  ///< none for a 404

  /// `on_reply` sees each reply, whatever its status.
  Imds(io::HttpClient& http, const Environment& environment, std::function<void(const io::Response&)> on_reply);

  /// `path` follows /latest/. A failure never means that the path is absent. `repeat` is not asked while
  /// the service is slow, or the token is due for renewal.
  Task<Result<Body>> get(std::string path, io::Repeat repeat = {});

  /// Like `get`, but a 404 is a failure.
  Task<Result<std::string>> text(std::string path);

  void forget_token() { token_.clear(); }

 private:
  Task<Result<std::string>> token();
  Task<Result<std::string>> fetch_token();
  Task<Result<io::Response>> send(std::string method, std::string path, std::string header, io::Repeat repeat = {});
  Task<Result<io::Response>> send_once(io::Request request, Latency& latency);
  void record_reply(const io::Response& response, Latency& latency);
  Task<Result<io::Response>> send_until_answered(io::Request request, Latency& latency);

  io::HttpClient& http_;
  std::function<void(const io::Response&)> on_reply_;
  std::string endpoint_;
  bool disabled_;
  std::string token_;
  Instant renew_at_;
  io::SharedCall<Result<std::string>> renewal_;
  /// By path, so that a path that hangs does not slow the Spot poll's retry.
  std::map<std::string, Latency> latencies_;
  Duration last_reply_took_{};  ///< on any path
};

}  // namespace lastcall::aws
