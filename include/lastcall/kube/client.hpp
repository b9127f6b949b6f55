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
  /// If set, it receives each item of a list as it arrives, so that a long list is never in memory as a whole.
  json::StreamParser::OnElement on_item{};
  bool ignore_reply = false;
};

/// Calls the API server over persistent connections, with no limit on concurrency. A PATCH is a strategic merge. A
/// failure's `code` is the HTTP status, or `no_kubeconfig`.
class Client {
 public:
  /// `kubeconfig` is as for `load_kubeconfig`. It is read when needed, and again as it changes.
  Client(io::HttpClient& http, const io::Path& kubeconfig, const std::vector<std::string>& trusted_users,
         TokenSource tokens);

  /// Reads the kubeconfig, if that is due. It calls no server.
  Task<Result<>> reload();

  /// Reads the kubeconfig and gets a token, if either is due. `call` and `watch` do this themselves.
  Task<Result<>> authenticate() { return authenticating_.run(refresh_credentials()); }

  Task<Result<json::Value>> call(Call call);

  /// For a call whose body depends on the time: call `authenticate`, build the body, and then call this.
  Task<Result<json::Value>> call_now(Call call);

  /// Passes each event of a watch to `on_event`, until the server ends it. An ERROR event is a failure.
  Task<Result<>> watch(std::string path, std::function<void(const json::Value&)> on_event, std::chrono::seconds length);

  /// The user name that the server authenticates us as.
  Task<Result<std::string>> user_name();

  /// The last good one.
  [[nodiscard]] const std::optional<Kubeconfig>& kubeconfig() const { return config_; }

  /// The UID of the pod that this process runs in, if any. It may come from the token, so ask after a call.
  [[nodiscard]] const std::string& own_pod_uid() const { return own_pod_uid_; }

 private:
  Task<Result<>> refresh_credentials();
  [[nodiscard]] io::Request request_for(const std::string& path) const;
  Task<Result<io::Response>> send(io::Request request);

  io::HttpClient& http_;
  TokenSource tokens_;
  io::FileCache<Result<Kubeconfig>> file_;
  std::optional<Kubeconfig> config_;
  std::optional<Credential> credential_;
  std::string token_;
  std::string own_pod_uid_;
  std::shared_ptr<const io::Tls> tls_;
  io::SharedCall<Result<>> authenticating_;
  Latency latency_;
};

/// Classifies an error reply.
Failure classify(const io::Response& response);

/// Splits a watch's byte stream into events.
class WatchReader {
 public:
  Result<> feed(std::string_view bytes, const std::function<void(const json::Value&)>& on_event);

 private:
  std::string pending_;
};

}  // namespace lastcall::kube
