#include "lastcall/kube/client.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/kube/service_account.hpp"

namespace lastcall::kube {
namespace {

/// Of one object, whether in a list, a watch or alone. etcd holds 1.5 MiB, which grows as JSON.
constexpr std::size_t object_limit = std::size_t{16} * 1024 * 1024;
constexpr Duration reload_interval = 5s;

/// The API server gives a write 34 s, admission webhooks included, and a read 60 s.
constexpr Duration write_timeout = 35s;
constexpr Duration max_read_timeout = 65s;

/// How long after its length a watch that the server has not ended counts as broken. It grows on a slow server.
constexpr Duration min_watch_margin = 3s;

}  // namespace

Failure classify(const io::Response& response) {
  Failure failure = response.failure();
  const auto status = json::parse(response.body);
  if (!status || json::text(*status, "/kind") != "Status") {
    // A 404 or 403 counts only if it comes from the API server itself, and not from a proxy.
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
    failure.cause = Cause::absent;  // the name now belongs to another object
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
  if (pending_.size() > object_limit)
    return fail(Cause::invalid, "a watch event is larger than {} MiB", object_limit >> 20U);
  return success;
}

Client::Client(io::HttpClient& http, const io::Path& kubeconfig, const std::vector<std::string>& trusted_users,
               TokenSource tokens)
    : http_(http),
      tokens_(std::move(tokens)),
      file_(http.loop(), reload_interval,
            [kubeconfig, trusted_users] { return load_kubeconfig(kubeconfig, trusted_users); }),
      authenticating_(http.loop()) {}

Task<Result<>> Client::reload() {
  const auto loaded = co_await file_.get();
  if (!loaded) co_return fail(Cause::transient, "the kubeconfig cannot be read, as its disk does not answer");
  if (!*loaded) {
    if (config_) co_return success;  // keep the last good one, as this one may be half-written
    file_.expire();
    co_return loaded->error();
  }
  if (config_ && (config_->server != (*loaded)->server || !(*loaded)->plugin)) credential_.reset();
  config_ = **loaded;
  if (io::in_pod() && own_pod_uid_.empty()) {
    const std::string given = io::environment("POD_UID");
    own_pod_uid_ = given.empty() ? pod_uid_in(config_->token) : given;
  }
  co_return success;
}

Task<Result<>> Client::refresh_credentials() {
  if (auto loaded = co_await reload(); !loaded) co_return loaded;
  if (credential_ && credential_->expires && *credential_->expires <= io::now().wall) credential_.reset();
  if (config_->plugin && !credential_) {
    Task<Result<Credential>> asking = tokens_(*config_);
    const auto fresh = co_await std::move(asking);
    if (!fresh) co_return fresh.error();
    credential_ = *fresh;
  }
  auto tls = std::make_shared<io::Tls>(config_->tls);
  if (credential_ && !credential_->key.empty())
    std::tie(tls->certificate, tls->key) = std::tie(credential_->certificate, credential_->key);
  tls_ = std::move(tls);
  token_ = credential_ ? credential_->token : config_->token;
  co_return success;
}

io::Request Client::request_for(const std::string& path) const {
  const Kubeconfig& config = config_.value();
  io::Request request{.url = config.server + path,
                      .headers = {"Accept: application/json"},
                      .limit = object_limit,
                      .direct = config.proxy.empty() && io::parse_url(config.server).value().is_loopback(),
                      .proxy = config.proxy,
                      .keep_connection = true,
                      .tls = tls_};
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
  return request;
}

Task<Result<io::Response>> Client::send(io::Request request) {
  auto response = co_await http_.send(std::move(request));
  if (response && response->ok()) co_return response;
  // The certificate or the token may have been replaced.
  if (!response || response->status == 401) file_.expire();
  if (!response) co_return response.error().about("the API server");
  if (response->status == 401) credential_.reset();
  co_return classify(*response);
}

Task<Result<json::Value>> Client::call(Call call) {
  if (const auto ready = co_await authenticate(); !ready) co_return ready.error();
  co_return co_await call_now(std::move(call));
}

Task<Result<json::Value>> Client::call_now(Call call) {
  io::Request request = request_for(call.path);
  request.method = call.method;
  request.timeout = call.method == "GET" ? latency_.timeout(write_timeout, max_read_timeout) : write_timeout;
  if (!call.body.is_null()) {
    request.body = json::write(call.body);
    request.headers.emplace_back(call.method == "PATCH" ? "Content-Type: application/strategic-merge-patch+json"
                                                        : "Content-Type: application/json");
  }
  json::StreamParser reply{"items", call.on_item};
  request.stream = [&](std::string_view piece) {
    return call.ignore_reply || (reply.feed(piece) && reply.held() <= object_limit);
  };
  const Instant began = io::now().mono;
  const auto response = co_await send(std::move(request));
  if (call.method == "GET") latency_.add(io::now().mono - began);
  if (!response) co_return response.error();
  if (call.ignore_reply) co_return json::Value{};
  if (reply.held() > object_limit)
    co_return fail(Cause::invalid, "an object from the API server is larger than {} MiB", object_limit >> 20U);
  reply.feed(response->body);  // only a 200 is streamed
  auto value = reply.finish();
  if (!value) co_return value.error().about("the API server's reply");
  co_return value;
}

Task<Result<>> Client::watch(std::string path, std::function<void(const json::Value&)> on_event,
                             std::chrono::seconds length) {
  if (auto ready = co_await authenticate(); !ready) co_return ready;
  io::Request request =
      request_for(fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}", path, length.count()));
  WatchReader reader;
  Result<> read = success;
  request.timeout = length + latency_.timeout(min_watch_margin, write_timeout);
  request.stream = [&](std::string_view bytes) { return (read = reader.feed(bytes, on_event)).has_value(); };
  const auto response = co_await send(std::move(request));
  co_return response ? read : response.error();
}

Task<Result<std::string>> Client::user_name() {
  if (const auto ready = co_await authenticate(); !ready) co_return ready.error();
  if (std::string name = common_name(config_.value().tls.certificate); !name.empty()) co_return name;
  for (const char* version : std::array{"v1", "v1beta1"}) {
    const std::string group = fmt::format("authentication.k8s.io/{}", version);
    const Call create{"POST",
                      fmt::format("/apis/{}/selfsubjectreviews", group),
                      {{"apiVersion", group}, {"kind", "SelfSubjectReview"}}};
    const auto review = co_await call(create);
    if (review) co_return json::text(*review, "/status/userInfo/username");
    if (!failed_with(review, "404")) co_return review.error();
  }
  co_return std::string{};  // the server is too old to say
}

}  // namespace lastcall::kube
