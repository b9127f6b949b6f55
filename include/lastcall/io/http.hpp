#pragma once

#include <functional>
#include <memory>

#include "lastcall/io/task.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::io {

struct Tls {
  std::string ca_file{};  ///< with neither this nor `ca`, the system's bundle
  std::string ca{};       ///< PEM, like the next two
  std::string certificate{};
  std::string key{};
  std::string server_name{};  ///< expected in place of the URL's host
  bool verify = true;
};

struct Response;

/// Is given each reply to a poll. If it returns a time, the request is sent again then, and this reply goes no further.
using Repeat = std::function<std::optional<SteadyTime>(const Response&)>;

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers{};
  std::string body{};
  /// For the whole call. TCP notices a dead peer sooner, so this only has to allow for a slow one.
  Duration timeout = 30s;
  std::size_t limit = std::size_t{1024} * 1024;  ///< of the reply's body
  bool direct = false;                           ///< never through a proxy
  std::string proxy{};                           ///< in place of the environment's
  bool keep_connection = false;
  std::string unix_socket{};
  std::shared_ptr<const Tls> tls{};
  /// A GET that is sent several times a second. Only its URL, headers, timeout and limit count, and it uses no proxy.
  bool poll = false;
  Repeat repeat{};  ///< for a poll. It only saves CPU, and a client may ignore it
  /// Receives the body of a 200 as it arrives, with no size limit. Returning false ends the transfer. It runs in the
  /// caller's coroutine.
  std::function<bool(std::string_view)> stream{};
};

/// A server's Retry-After is capped at this. A longer one is more likely a mistake.
inline constexpr Duration max_retry_after = 5min;

struct Response {
  int status = 0;
  std::string body;
  std::optional<WallTime> date;
  std::optional<Duration> retry_after;
  Duration took{};

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// The Failure for an error status, going by the status alone.
  [[nodiscard]] Failure failure() const;
};

Failure no_answer();
Failure too_large(std::size_t limit);

/// The `code` of a Failure where nothing listens.
inline constexpr std::string_view connection_refused = "refused";

/// The file that SSL_CERT_FILE names, else the distribution's. It reads the disk.
Result<std::string> find_ca_bundle();

/// It follows no redirect, and never puts the URL in a failure's message.
class HttpClient {
 public:
  explicit HttpClient(Loop& loop);

  /// Any HTTP status gives a Response. A Failure means that there was no reply.
  Task<Result<Response>> send(Request request);

  void bypass_proxies() { direct_ = true; }

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  class Impl;

  Loop& loop_;
  std::shared_ptr<Impl> impl_;
  bool direct_ = false;
};

}  // namespace lastcall::io
