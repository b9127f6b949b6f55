#pragma once

#include "lastcall/io/json.hpp"
#include "lastcall/kube/plugin.hpp"

namespace lastcall::kube {

struct Call {
  std::string method = "GET";
  std::string path;  ///< with its query, already escaped
  json::Value body{};
  bool urgent = false;  ///< goes ahead of calls that are waiting for a connection
};

/// Calls to the API server over a bounded set of kept connections. A PATCH is a strategic merge.
/// A failure's `code` is the HTTP status, or the reason that the server gave for it.
class Client {
 public:
  /// With an empty `kubeconfig`, the kubelet's own. It is read when needed, and again as it changes.
  Client(io::HttpClient& http, io::Path kubeconfig, TokenSource tokens);

  Task<Result<json::Value>> call(Call call);

  /// Hands over each event of a watch, until the server ends it. An ERROR event is a failure.
  Task<Result<>> watch(std::string path, std::function<void(const json::Value&)> on_event);

  /// Who the server takes us for.
  Task<Result<std::string>> user_name();

 private:
  Result<> reload();
  Task<Result<io::Request>> request_for(std::string path);
  Task<Result<io::Response>> send(io::Request request);

  io::HttpClient& http_;
  io::Path path_;
  TokenSource tokens_;
  std::optional<Kubeconfig> config_;
  std::optional<Credential> credential_;
  std::shared_ptr<const io::Tls> tls_;
  Instant reload_at_ = Instant::min();
  io::Turnstile authenticating_;
  unsigned authentications_ = 0;
  Failure last_refusal_;
  io::Turnstile connections_;
};

/// What a reply that is not ok means.
Failure classify(const io::Response& response);

/// Cuts a watch's bytes into its events.
class WatchReader {
 public:
  Result<> feed(std::string_view bytes, const std::function<void(const json::Value&)>& on_event);

 private:
  std::string pending_;
};

}  // namespace lastcall::kube
