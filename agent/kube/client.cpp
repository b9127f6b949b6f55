#include "lastcall/kube/client.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::kube {
namespace {

constexpr std::size_t most_connections = 8;
constexpr std::size_t reply_limit = std::size_t{64} * 1024 * 1024;
constexpr std::size_t event_limit = std::size_t{4} * 1024 * 1024;
constexpr Duration reload_interval = 5s;

/// Short, as a watch that has gone silent cannot be told from one with nothing to say.
constexpr std::chrono::seconds watch_length = 15s;

}  // namespace

Failure classify(const io::Response& response) {
  Failure failure = response.failure();
  const auto status = json::parse(response.body);
  if (!status || json::text(*status, "/kind") != "Status") {
    // Only the API server's own word proves that something is absent or forbidden.
    if (failure.cause != Cause::throttled) failure.cause = Cause::transient;
    return failure.about("the API server");
  }
  const std::string reason = json::text(*status, "/details/causes/0/reason");
  const bool by_budget = reason == "DisruptionBudget";
  std::string message = json::text(*status, by_budget ? "/details/causes/0/message" : "/message");
  if (by_budget || reason == "NamespaceTerminating" ||
      message.find("more than one PodDisruptionBudget") != std::string::npos) {
    failure.cause = Cause::blocked;
  } else if (response.status == 409 && message.find("UID") != std::string::npos) {
    failure.cause = Cause::absent;  // the name has gone to another object
  } else if (response.status == 401 || response.status == 409 || response.status == 410) {
    failure.cause = Cause::transient;
  }
  if (!message.empty()) failure.message = io::printable(message, 300);
  return failure;
}

Result<> WatchReader::feed(std::string_view bytes, const std::function<void(const json::Value&)>& on_event) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
    const std::string line = std::exchange(pending_, {}).append(bytes.substr(0, end));
    if (io::trim(line).empty()) continue;
    const auto event = json::parse(line);
    if (!event) return event.error().about("the watch");
    if (json::text(*event, "/type") == "ERROR") {
      return fail(Cause::transient, "the watch ended: {}", io::printable(json::text(*event, "/object/message"), 300));
    }
    on_event(*event);
  }
  pending_ += bytes;
  if (pending_.size() > event_limit)
    return fail(Cause::invalid, "a watch event is larger than {} KiB", event_limit / 1024);
  return success;
}

Client::Client(io::HttpClient& http, io::Path kubeconfig, TokenSource tokens)
    : http_(http),
      path_(std::move(kubeconfig)),
      tokens_(std::move(tokens)),
      authenticating_(http.loop(), 1),
      connections_(http.loop(), most_connections) {}

Result<> Client::reload() {
  const Instant now = io::now().mono;
  if (config_ && now < reload_at_) return success;
  const std::optional<io::Path> path = path_.empty() ? find_kubelet_kubeconfig() : path_;
  auto loaded = path ? load_kubeconfig(*path)
                     : fail(Cause::absent,
                            "the kubelet has no kubeconfig yet; if it is somewhere unusual, set kubernetes.kubeconfig");
  reload_at_ = now + reload_interval;
  if (!loaded) return config_ ? Result<>{} : loaded.error();  // one caught in mid-rotation does not undo a good one
  if (config_ && (config_->server != loaded->server || !loaded->plugin)) credential_.reset();
  config_ = std::move(*loaded);
  tls_.reset();
  return success;
}

Task<Result<io::Request>> Client::request_for(std::string path) {
  const unsigned before = authentications_;
  const auto pass = co_await authenticating_.enter();
  if (const auto loaded = reload(); !loaded) co_return loaded.error();
  const Kubeconfig& config = config_.value();

  if (credential_ && credential_->expires && *credential_->expires <= io::now().wall) credential_.reset();
  if (config.plugin && !credential_) {
    // Those who queued behind a plugin that failed do not each run it again.
    if (authentications_ != before && !last_refusal_.message.empty()) co_return last_refusal_;
    Task<Result<Credential>> asking = tokens_(config);
    const auto fresh = co_await std::move(asking);
    ++authentications_;
    last_refusal_ = fresh.error();
    if (!fresh) co_return last_refusal_;
    credential_ = *fresh;
    tls_.reset();
  }
  if (!tls_) {
    auto tls = std::make_shared<io::Tls>(config.tls);
    if (credential_ && !credential_->key.empty())
      std::tie(tls->certificate, tls->key) = std::tie(credential_->certificate, credential_->key);
    tls_ = std::move(tls);
  }

  io::Request request{.url = config.server + path,
                      .headers = {"Accept: application/json"},
                      .limit = event_limit,
                      .direct = config.proxy.empty() && io::parse_url(config.server).value().is_loopback(),
                      .proxy = config.proxy,
                      .keep_connection = true,
                      .tls = tls_};
  const std::string& token = credential_ ? credential_->token : config.token;
  if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
  co_return request;
}

Task<Result<io::Response>> Client::send(io::Request request) {
  auto response = co_await http_.send(std::move(request));
  if (response && response->ok()) co_return response;
  // The certificate or the token may have been replaced.
  if (!response || response->status == 401) reload_at_ = Instant::min();
  if (!response) co_return response.error().about("the API server");
  if (response->status == 401) credential_.reset();
  co_return classify(*response);
}

Task<Result<json::Value>> Client::call(Call call) {
  const auto pass = co_await connections_.enter(call.urgent);
  auto request = co_await request_for(call.path);
  if (!request) co_return request.error();
  request->method = call.method;
  if (!call.body.is_null()) {
    request->body = json::write(call.body);
    request->headers.emplace_back(call.method == "PATCH" ? "Content-Type: application/strategic-merge-patch+json"
                                                         : "Content-Type: application/json");
  }
  json::Assembler reply;
  std::size_t size = 0;
  request->stream = [&](std::string_view piece) { return (size += piece.size()) <= reply_limit && reply.feed(piece); };
  const auto response = co_await send(std::move(*request));
  if (!response) co_return response.error();
  if (size > reply_limit)
    co_return fail(Cause::invalid, "the API server's reply is larger than {} MiB", reply_limit >> 20U);
  reply.feed(response->body);  // only a 200 is streamed
  auto value = reply.finish();
  if (!value) co_return value.error().about("the API server's reply");
  co_return value;
}

Task<Result<>> Client::watch(std::string path, std::function<void(const json::Value&)> on_event) {
  auto request = co_await request_for(
      fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}", path, watch_length.count()));
  if (!request) co_return request.error();
  WatchReader reader;
  Result<> read;
  request->timeout = watch_length + 3s;
  request->stream = [&](std::string_view bytes) { return (read = reader.feed(bytes, on_event)).has_value(); };
  const auto response = co_await send(std::move(*request));
  co_return response ? read : response.error();
}

Task<Result<std::string>> Client::user_name() {
  if (const auto loaded = reload(); !loaded) co_return loaded.error();
  if (std::string name = common_name(config_.value().tls.certificate); !name.empty()) co_return name;
  Result<json::Value> review;
  for (const char* version : std::array{"v1", "v1beta1"}) {
    const std::string group = fmt::format("authentication.k8s.io/{}", version);
    const Call ask{"POST",
                   fmt::format("/apis/{}/selfsubjectreviews", group),
                   {{"apiVersion", group}, {"kind", "SelfSubjectReview"}},
                   true};
    review = co_await call(ask);
    if (review.error().code != "404") break;
  }
  if (review.error().code == "404") co_return std::string{};  // too old to say
  if (!review) co_return review.error();
  co_return json::text(*review, "/status/userInfo/username");
}

}  // namespace lastcall::kube
