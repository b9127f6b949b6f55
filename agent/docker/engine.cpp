#include "lastcall/docker/engine.hpp"

#include "lastcall/io/json_list.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::docker {
namespace {

/// The engine shares the host with its containers, and is slow when they are busy stopping.
constexpr Duration read_timeout = 15s;
constexpr Duration start_timeout = 1min;
/// After its timeout, a container still has to be killed and cleaned up.
constexpr Duration stop_margin = 15s;

constexpr int not_modified = 304;

Result<io::Path> find_socket(const io::Path& named) {
  std::vector<std::string> paths{"/run/docker.sock", "/run/podman/podman.sock"};
  if (!named.empty()) paths = {named};
  for (const std::string& path : paths) {
    if (io::exists(path)) return io::Path{path};
  }
  return Failure{Cause::denied,
                 fmt::format("there is no socket at {}; start docker.service or podman.socket, or set docker.socket",
                             io::join(paths, " or ")),
                 std::string{no_socket}};
}

}  // namespace

bool is_error_reply(const Failure& failure) {
  return io::parse_integer(failure.code).has_value();  // the code is an HTTP status
}

Engine::Engine(io::HttpClient& http, const io::Path& socket)
    : http_(http), search_(http.loop(), Duration{}, [socket] { return find_socket(socket); }) {}

Task<Result<io::Path>> Engine::socket() {
  if (!socket_.empty()) co_return socket_;
  const auto found = co_await search_.get();
  if (!found) co_return fail(Cause::transient, "cannot look for the engine's socket, as the disk does not answer");
  if (*found) socket_ = **found;
  co_return *found;
}

// With no version in the path, an engine answers in its own. Each has dropped old versions, but none of these fields.
io::Request Engine::request_for(const std::string& path, Duration timeout) const {
  return {.url = "http://localhost" + path, .timeout = timeout, .direct = true, .unix_socket = socket_};
}

Failure Engine::named(const Failure& failure) const { return failure.about("the engine at " + socket_.native()); }

Result<io::Response> Engine::check(Result<io::Response> response) const {
  if (!response) return named(response.error());
  if (response->ok() || response->status == not_modified) return response;
  Failure failure = response->failure();
  const auto body = json::parse(response->body);
  if (const std::string message = body ? json::text(*body, "/message") : ""; !message.empty()) {
    failure.message = io::printable(message, 300);
  } else if (failure.cause == Cause::absent) {
    failure.cause = Cause::invalid;  // a 404 says that a container is gone only if it comes from an engine
  }
  return named(failure);
}

Task<Result<io::Response>> Engine::send(std::string method, std::string path, Duration timeout) {
  if (const auto found = co_await socket(); !found) co_return found.error();
  io::Request request = request_for(path, timeout);
  request.method = std::move(method);
  co_return check(co_await http_.send(std::move(request)));
}

Task<Result<std::vector<Container>>> Engine::list(std::string query) {
  if (const auto found = co_await socket(); !found) co_return found.error();
  std::vector<Container> containers;
  io::OnElement add = [&containers](const json::Value& entry) {
    auto container = parse_container(entry);
    if (container) containers.push_back(std::move(*container));
    return without_value(container);
  };
  io::Request request = request_for("/containers/json" + query, read_timeout);
  const auto response = check(co_await io::fetch_list(http_, std::move(request), std::move(add)));
  if (!response) co_return response.error();
  if (!response->ok()) co_return named(response->failure());
  co_return containers;
}

Task<Result<std::vector<Container>>> Engine::list_running() { return list(""); }

Task<Result<std::vector<Container>>> Engine::list_composed() {
  return list("?all=true&filters=" + io::url_encode(R"({"label":["com.docker.compose.project"]})"));
}

Task<Result<Details>> Engine::inspect(std::string id) {
  const auto response = co_await send("GET", fmt::format("/containers/{}/json", id), read_timeout);
  if (!response) co_return response.error();
  auto details = parse_details(response->body);
  if (!details) co_return named(details.error());
  co_return details;
}

Task<Result<bool>> Engine::stop(std::string id, StopTimeout timeout) {
  const std::string query =
      timeout.is_own ? "" : fmt::format("?t={}", std::chrono::ceil<std::chrono::seconds>(timeout.length).count());
  const auto response =
      co_await send("POST", fmt::format("/containers/{}/stop{}", id, query), timeout.length + stop_margin);
  if (!response) co_return response.error();
  co_return response->status != not_modified;
}

Task<Result<>> Engine::start(std::string id) {
  co_return without_value(co_await send("POST", fmt::format("/containers/{}/start", id), start_timeout));
}

}  // namespace lastcall::docker
