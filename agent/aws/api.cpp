#include "lastcall/aws/api.hpp"

#include "lastcall/aws/xml.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

/// AWS accepts a signature whose time is off by five minutes or less.
constexpr Duration signature_tolerance = 4min;

bool among(std::string_view code, std::initializer_list<std::string_view> codes) {
  return std::ranges::count(codes, code) > 0;
}

bool about_credentials(std::string_view code) {
  return among(code, {"ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "UnrecognizedClientException",
                      "AuthFailure"});
}

bool about_signature(std::string_view code) {
  return among(code, {"SignatureDoesNotMatch", "InvalidSignatureException", "IncompleteSignature"});
}

std::pair<std::string, std::string> code_and_message(std::string_view body) {
  if (const auto value = json::parse(body)) {
    return {std::string{io::after_last(json::text(*value, "/__type"), '#')},
            json::text(*value, "/message") + json::text(*value, "/Message")};
  }
  const auto tree = parse_xml(body);
  if (!tree) return {};
  const json::Value& usual = json::at(*tree, "/ErrorResponse/Error");
  const json::Value& error = usual.is_null() ? json::at(*tree, "/Response/Errors/Error") : usual;
  return {json::text(error, "/Code"), json::text(error, "/Message")};
}

std::string iam_action(const Service& service, std::string_view action) {
  return fmt::format("{}:{}", service.name, action);
}

}  // namespace

Failure classify(const io::Response& response) {
  Failure failure = response.failure();
  if (failure.cause == Cause::absent) failure.cause = Cause::invalid;  // a bare 404 is a wrong endpoint
  const auto [code, message] = code_and_message(response.body);
  // A real denial has an error code. A 403 without one comes from a proxy, and may pass.
  if (!io::made_of(code, "._")) return failure.cause == Cause::denied ? failure.as(Cause::transient) : failure;

  failure.code = code;
  // A signature error quotes the whole request, including the session token, so its message is dropped.
  failure.message = about_signature(code) ? code : fmt::format("{}: {}", code, io::printable(message, 300));
  if (code.starts_with("Throttl") ||
      among(code, {"RequestLimitExceeded", "TooManyRequestsException", "RequestThrottled"})) {
    failure.cause = Cause::throttled;
  } else if (among(code, {"RequestTimeout", "PriorRequestNotComplete", "RequestExpired", "RequestInTheFuture",
                          "RequestTimeTooSkewed"}) ||
             about_signature(code)) {
    failure.cause = Cause::transient;
  } else if (is_access_denied(code)) {
    failure = access_denied(code);
  } else if (about_credentials(code)) {
    failure.cause = Cause::denied;
  } else if (code.ends_with("NotFound") || message.starts_with("No active Lifecycle Action")) {
    failure.cause = Cause::absent;
  }
  return failure;
}

Api::Api(io::HttpClient& http, Instance& instance)
    : http_(http),
      instance_(instance),
      tls_(std::make_shared<io::Tls>(io::Tls{.ca_file = instance.environment().get("AWS_CA_BUNDLE")})) {}

Task<Result<io::Response>> Api::send(Call call) {
  Result<std::string> region = call.region;
  if (call.region.empty()) region = co_await instance_.region();
  if (!region) co_return region.error();
  const auto credentials = co_await instance_.credentials();
  if (!credentials) co_return credentials.error();
  const std::string endpoint = co_await instance_.endpoint(call.service, *region);
  RateLimiter& limiter = rate_limiters_.try_emplace(call.service.name, http_.loop()).first->second;
  co_await limiter.acquire(call.priority);

  io::Request request{.method = "POST",
                      .url = endpoint + "/",
                      .body = std::move(call.body),
                      .timeout = limiter.timeout(),
                      .limit = std::size_t{8} * 1024 * 1024,
                      .tls = tls_};
  auto& headers = call.headers;
  if (!credentials->token.empty()) headers["x-amz-security-token"] = credentials->token;
  const Signer signer{*credentials, *region, call.service.name, instance_.now().wall};
  headers["x-amz-date"] = signer.stamp();
  headers["host"] = io::parse_url(endpoint).value_or(io::Url{}).authority();
  headers.emplace("authorization", signer.authorization(headers, request.body));
  for (const auto& [header, value] : headers) request.headers.push_back(fmt::format("{}: {}", header, value));

  const Instant began = io::now().mono;
  auto response = co_await http_.send(std::move(request));
  limiter.record(began, response && !response->ok() && classify(*response).cause == Cause::throttled);
  if (!response) co_return response.error().about(iam_action(call.service, call.action));
  co_return response;
}

Result<std::string> Api::read_reply(io::Response response, bool clock_differs) {
  if (response.ok()) {
    refusal_.reset();
    return std::move(response.body);
  }
  Failure failure = classify(response);
  if (!clock_differs && (about_credentials(failure.code) || about_signature(failure.code))) refusal_ = failure;
  if (about_credentials(failure.code)) {
    instance_.invalidate_credentials();
    if (clock_differs || instance_.uses_role()) failure.cause = Cause::transient;
  }
  return failure;
}

/// Retries a request that was rejected only because of a wrong clock. Each such reply helps to correct the clock.
Task<Result<std::string>> Api::post(Call call) {
  constexpr int max_tries = 4;
  for (int tries = 1;; ++tries) {
    const Timestamp before = instance_.now();
    auto response = co_await send(call);
    if (!response) co_return response.error();
    instance_.read_clock(*response);
    const WallTime expected = before.wall + (io::now().mono - before.mono);
    const bool clock_differs = response->date && std::chrono::abs(*response->date - expected) > signature_tolerance;
    auto reply = read_reply(std::move(*response), clock_differs);
    if (reply) co_return reply;
    if (!clock_differs || reply.error().cause != Cause::transient || tries == max_tries)
      co_return reply.error().about(iam_action(call.service, call.action));
  }
}

Task<Result<json::Value>> Api::query(Service service, std::string action, Parameters parameters, Priority priority) {
  parameters.insert(parameters.begin(), {{"Action", action}, {"Version", std::string{service.version}}});
  const Call call{service,
                  action,
                  priority,
                  {{"content-type", "application/x-www-form-urlencoded; charset=utf-8"}},
                  form_encode(parameters)};
  const auto body = co_await post(call);
  if (!body) co_return body.error();
  const auto tree = parse_xml(*body);
  const std::string name = iam_action(service, action);
  if (!tree) co_return tree.error().about(name);
  const json::Value& response = json::at(*tree, fmt::format("/{}Response", action));
  if (response.is_null()) co_return fail(Cause::invalid, "{}: the reply is for another action", name);
  const json::Value& result = json::at(response, fmt::format("/{}Result", action));
  co_return json::Value(result.is_null() ? response : result);
}

Task<Result<json::Value>> Api::invoke(Service service, std::string action, json::Value input, Priority priority,
                                      std::string region) {
  const Call call{
      service,
      action,
      priority,
      {{"content-type", "application/x-amz-json-1.1"}, {"x-amz-target", fmt::format("{}.{}", service.version, action)}},
      json::write(input),
      region};
  const auto body = co_await post(call);
  if (!body) co_return body.error();
  auto output = json::parse(*body);
  if (!output) co_return output.error().about(iam_action(service, action));
  co_return output;
}

}  // namespace lastcall::aws
