#pragma once

#include <functional>
#include <map>

#include "lastcall/io/task.hpp"

namespace lastcall::io {

struct Tls {
  std::string ca_file{};  ///< with neither this nor `ca`, the system's bundle
  std::string ca{};       ///< PEM, like the next two
  std::string certificate{};
  std::string key{};
  std::string server_name{};  ///< expected in place of the URL's host
  bool verify = true;
};

struct SigV4 {
  std::string region;
  std::string service;
  std::string key_id;
  std::string secret;
};

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers{};
  std::string body{};
  /// For the whole call. A peer that has gone is noticed sooner, by TCP, so this need only allow for a slow one.
  Duration timeout = 30s;
  std::size_t limit = std::size_t{1024} * 1024;  ///< of the reply's body
  bool direct = false;                           ///< never through a proxy
  std::string proxy{};                           ///< in place of the environment's
  bool keep_connection = false;
  std::string unix_socket{};
  std::shared_ptr<const Tls> tls{};
  std::optional<SigV4> sign{};
  /// Takes the body of a 200 as it arrives, with no limit; false ends the transfer. It runs in the caller's coroutine.
  std::function<bool(std::string_view)> stream{};
};

struct Response {
  int status = 0;
  std::string body;
  std::optional<WallTime> date;
  std::optional<Duration> retry_after;
  Duration took{};

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// How a status that is not ok reads to a client with nothing better to go by.
  [[nodiscard]] Failure failure() const;
};

/// The `code` of a Failure where nothing listens.
inline constexpr std::string_view connection_refused = "refused";

struct Url {
  std::string scheme;
  std::string host;
  std::string port;  ///< empty where it gives none

  [[nodiscard]] std::string authority() const { return port.empty() ? host : host + ":" + port; }
  [[nodiscard]] bool is_loopback() const { return host == "localhost" || host == "[::1]" || host.starts_with("127."); }
};

/// None unless it is an http or https URL.
std::optional<Url> parse_url(const std::string& text);

/// libcurl's multi interface on the loop. It follows no redirect, and no failure's message holds the URL.
class HttpClient {
 public:
  explicit HttpClient(Loop& loop);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// Any status is a Response. A Failure means that there was none.
  Task<Result<Response>> send(Request request);

  void bypass_proxies() { direct_ = true; }

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  class Multi;
  class CaFile;
  Task<Result<std::string>> ca_path(std::string file);

  Loop& loop_;
  std::shared_ptr<Multi> multi_;
  std::map<std::string, std::shared_ptr<CaFile>> ca_files_;
  bool direct_ = false;
};

}  // namespace lastcall::io
