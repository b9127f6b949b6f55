#pragma once

#include "lastcall/core/latency.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/kube/plugin.hpp"

namespace lastcall::kube {

struct Call {
  std::string method = "GET";
  std::string path;  ///< with its query, already escaped
  json::Value body{};
  /// Where set, takes each of a list's items as it arrives, so that a long list is never held whole.
  json::Assembler::OnElement on_item{};
  bool ignore_reply = false;
};

/// Calls to the API server over kept connections, as many at once as are asked for. A PATCH is a strategic merge.
/// A failure's `code` is the HTTP status, or `no_kubeconfig`.
class Client {
 public:
  /// With an empty `kubeconfig`, the kubelet's own. It is read when needed, and again as it changes.
  Client(io::HttpClient& http, const io::Path& kubeconfig, TokenSource tokens);

  /// Reads the kubeconfig and gets a token, where either is due. Each call does this first.
  Task<Result<>> authenticate() { return authenticating_.run(); }

  Task<Result<json::Value>> call(Call call);

  /// For a call whose body depends on when it is sent: `authenticate`, make the body, and then this.
  Task<Result<json::Value>> call_now(Call call);

  /// Hands over each event of a watch, until the server ends it. An ERROR event is a failure.
  Task<Result<>> watch(std::string path, std::function<void(const json::Value&)> on_event);

  /// Who the server takes us for.
  Task<Result<std::string>> user_name();

 private:
  Task<Result<>> reload();
  Task<Result<>> refresh_credentials();
  [[nodiscard]] io::Request request_for(const std::string& path) const;
  Task<Result<io::Response>> send(io::Request request);

  io::HttpClient& http_;
  TokenSource tokens_;
  io::FileCache<Result<Kubeconfig>> file_;
  std::optional<Kubeconfig> config_;
  std::optional<Credential> credential_;
  std::string token_;
  std::shared_ptr<const io::Tls> tls_;
  io::SharedCall<Result<>> authenticating_;
  Latency latency_;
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
