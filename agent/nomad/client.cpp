#include "lastcall/nomad/client.hpp"

#include "lastcall/io/json_list.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::nomad {
namespace {

/// A client holds a call for 5 s while its servers elect a leader.
constexpr Duration call_timeout = 15s;
constexpr Duration blocking_time = 5s;
constexpr Duration reread_interval = 5s;

constexpr std::string_view agent_read = R"(agent { policy = "read" })";
constexpr std::string_view node_write = R"(node { policy = "write" })";
constexpr std::string_view job_read = R"(namespace "*" { capabilities = ["read-job"] })";

constexpr std::string_view no_such_node = "node not found";

}  // namespace

Client::Client(io::HttpClient& http, std::string address, const io::Path& token_file,
               const std::vector<std::string>& trusted_users)
    : http_(http),
      address_(io::without_final_slash(std::move(address))),
      files_(http.loop(), reread_interval,
             [token_file, trusted_users, secure = io::lower(address_).starts_with("https:")] {
               return load_credentials(token_file, secure, trusted_users);
             }) {}

Task<Result<Credentials>> Client::credentials() {
  const auto read = co_await files_.get();
  if (!read) co_return fail(Cause::transient, "Nomad's token cannot be read, as its disk does not answer");
  if (*read) credentials_ = **read;
  if (credentials_) co_return *credentials_;  // a file that has turned bad may be half-written
  files_.expire();
  co_return *read;
}

Task<Result<io::Request>> Client::request_for(std::string path) {
  const auto access = co_await credentials();
  if (!access) co_return access.error();
  io::Request request{.url = address_ + path, .timeout = call_timeout, .direct = true, .tls = access->tls};
  if (!access->token.empty()) request.headers.push_back("X-Nomad-Token: " + access->token);
  co_return request;
}

Result<io::Response> Client::check(Result<io::Response> response, std::string_view needs) {
  if (!response) return response.error().about(title());
  if (response->ok()) return response;
  Failure failure = response->failure();
  const std::string_view token = credentials_.value().token;
  const std::string_view text = io::trim(response->body);
  if (!text.empty() && (token.empty() || text.find(token) == std::string_view::npos))
    failure.message = io::printable(text, 200);
  if (failure.cause == Cause::denied) {
    files_.expire();  // the token may have been replaced
    failure.message += fmt::format("; nomad.token_file must hold a token with {}", needs);
  } else if (text.ends_with(no_such_node)) {
    failure.cause = Cause::absent;
    agent_.reset();  // a client that has lost its data joins under a new id
  } else if (failure.cause == Cause::absent) {
    failure.cause = Cause::invalid;
  }
  return failure.about(title());
}

Task<Result<json::Value>> Client::call(std::string path, json::Value body, std::string_view needs) {
  auto request = co_await request_for(std::move(path));
  if (!request) co_return request.error();
  if (!body.is_null()) {
    request->method = "POST";
    request->headers.emplace_back("Content-Type: application/json");
    request->body = json::write(body);
  }
  const auto response = check(co_await http_.send(std::move(*request)), needs);
  if (!response) co_return response.error();
  co_return in_context(title(), json::parse(response->body));
}

Task<Result<bool>> Client::is_client() {
  const auto health = co_await call("/v1/agent/health?type=client", {}, agent_read);
  if (!health) co_return health.error();
  co_return json::flag(*health, "/client/ok");
}

Task<Result<Agent>> Client::agent() {
  if (agent_) co_return *agent_;
  const auto self = co_await call("/v1/agent/self", {}, agent_read);
  if (!self) co_return self.error();
  auto parsed = in_context(title(), parse_agent(*self));
  if (parsed) agent_ = *parsed;
  co_return parsed;
}

Task<Result<Node>> Client::node(std::string id) {
  const auto reply = co_await call("/v1/node/" + id, {}, node_write);
  if (!reply) co_return reply.error();
  co_return in_context(title(), parse_node(*reply));
}

Task<Result<>> Client::set_eligible(std::string id, bool eligible) {
  const json::object body{{"Eligibility", eligible ? "eligible" : "ineligible"}};
  co_return without_value(co_await call(fmt::format("/v1/node/{}/eligibility", id), body, node_write));
}

Task<Result<>> Client::drain(std::string id, Duration deadline, bool ours) {
  const std::int64_t nanoseconds = std::chrono::nanoseconds{deadline}.count();
  json::object body{{"DrainSpec", json::object{{"Deadline", nanoseconds}}}};
  if (ours) body["Meta"] = json::object{{owner_key, std::to_string(nanoseconds)}};
  co_return without_value(co_await call(fmt::format("/v1/node/{}/drain", id), body, node_write));
}

Task<Result<>> Client::cancel_drain(std::string id, bool make_eligible) {
  const json::object body{{"DrainSpec", nullptr}, {"MarkEligible", make_eligible}};
  co_return without_value(co_await call(fmt::format("/v1/node/{}/drain", id), body, node_write));
}

Task<Result<std::vector<Allocation>>> Client::allocations(Agent of, std::int64_t after) {
  auto request = co_await request_for(
      fmt::format("/v1/node/{}/allocations?index={}&wait={}", of.node_id, after, to_text(blocking_time)));
  if (!request) co_return request.error();
  request->timeout += blocking_time;
  std::vector<Allocation> found;
  io::OnElement add = [&](const json::Value& entry) {
    auto allocation = parse_allocation(entry, of.max_kill_timeout);
    if (allocation) found.push_back(std::move(*allocation));
    return without_value(allocation);
  };
  const auto response = check(co_await io::fetch_list(http_, std::move(*request), std::move(add)), node_write);
  if (!response) co_return response.error();
  co_return found;
}

Task<Result<>> Client::may_see_allocations() {
  co_return without_value(co_await call("/v1/allocations?namespace=*&per_page=1&task_states=false", {}, job_read));
}

// Nomad checks the token before it looks for the node, and no node has this id.
Task<Result<>> Client::may_drain() {
  auto tried = co_await set_eligible("00000000-0000-0000-0000-000000000000", true);
  if (failed_as(tried, Cause::absent)) co_return success;
  co_return tried;
}

}  // namespace lastcall::nomad
