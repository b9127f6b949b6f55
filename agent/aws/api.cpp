#include "lastcall/aws/api.hpp"

#include "lastcall/aws/xml.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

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

}  // namespace

Failure classify(const io::Response& response) {
  Failure failure = response.failure();
  if (failure.cause == Cause::absent) failure.cause = Cause::invalid;  // a bare 404 is a wrong endpoint
  const auto [code, message] = code_and_message(response.body);
  // AWS always says what it denies. A bare refusal is something in between, which may pass.
  if (!io::made_of(code, "._")) return failure.cause == Cause::denied ? failure.as(Cause::transient) : failure;

  failure.code = code;
  // A complaint about a signature quotes the request, session token and all.
  failure.message = about_signature(code) ? code : fmt::format("{}: {}", code, io::printable(message, 300));
  if (code.starts_with("Throttl") ||
      among(code, {"RequestLimitExceeded", "TooManyRequestsException", "RequestThrottled"})) {
    failure.cause = Cause::throttled;
  } else if (among(code, {"RequestTimeout", "PriorRequestNotComplete", "RequestExpired", "RequestInTheFuture",
                          "RequestTimeTooSkewed"}) ||
             about_signature(code)) {
    failure.cause = Cause::transient;
  } else if (code.starts_with("AccessDenied") || code == "UnauthorizedOperation") {
    failure = {Cause::denied, "denied; allow it in the instance's role (`lastcall policy` prints the policy)", code};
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

Task<Result<std::string>> Api::post_once(Service service, std::string action, Headers headers, std::string body) {
  const auto region = co_await instance_.region();
  if (!region) co_return region.error();
  const auto credentials = co_await instance_.credentials();
  if (!credentials) co_return credentials.error();
  const std::string endpoint = co_await instance_.endpoint(service, *region);

  io::Request request{.method = "POST",
                      .url = endpoint + "/",
                      .body = std::move(body),
                      .limit = std::size_t{8} * 1024 * 1024,
                      .tls = tls_};
  if (!credentials->token.empty()) headers["x-amz-security-token"] = credentials->token;
  if (instance_.clock_is_off()) {
    const Signer signer{*credentials, *region, service.name, instance_.time()};
    headers["x-amz-date"] = signer.stamp();
    headers["host"] = io::parse_url(endpoint).value_or(io::Url{}).authority();
    headers.emplace("authorization", signer.authorization(headers, request.body));
  } else {
    request.sign = {*region, std::string{service.name}, credentials->key_id, credentials->secret};
  }
  for (const auto& [header, value] : headers) request.headers.push_back(fmt::format("{}: {}", header, value));

  auto response = co_await http_.send(std::move(request));
  const std::string name = fmt::format("{}:{}", service.name, action);
  if (!response) co_return response.error().about(name);
  const bool skewed = response->date && instance_.heard_time(*response->date);
  if (response->ok()) {
    refusal_.reset();
    co_return std::move(response->body);
  }

  Failure failure = classify(*response);
  if (!skewed && (about_credentials(failure.code) || about_signature(failure.code))) refusal_ = failure;
  if (about_credentials(failure.code)) {
    instance_.distrust_credentials();
    if (skewed || instance_.uses_role()) failure.cause = Cause::transient;
  }
  co_return failure.about(name);
}

/// A request that was signed by a clock since found wrong was never really tried.
Task<Result<std::string>> Api::post(Service service, std::string action, Headers headers, std::string body) {
  const WallTime signed_at = instance_.time();
  const Instant began = io::now().mono;
  auto reply = co_await post_once(service, action, headers, body);
  const Duration correction = instance_.time() - signed_at - (io::now().mono - began);
  if (reply || std::chrono::abs(correction) < clock_tolerance) co_return reply;
  co_return co_await post_once(service, action, headers, body);
}

Task<Result<json::Value>> Api::query(Service service, std::string action, Parameters parameters) {
  parameters.insert(parameters.begin(), {{"Action", action}, {"Version", std::string{service.version}}});
  Headers headers{{"content-type", "application/x-www-form-urlencoded; charset=utf-8"}};
  const auto body = co_await post(service, action, std::move(headers), form_encode(parameters));
  if (!body) co_return body.error();
  const auto tree = parse_xml(*body);
  const std::string name = fmt::format("{}:{}", service.name, action);
  if (!tree) co_return tree.error().about(name);
  const json::Value& response = json::at(*tree, fmt::format("/{}Response", action));
  if (response.is_null()) co_return fail(Cause::invalid, "{}: the reply answers something else", name);
  const json::Value& result = json::at(response, fmt::format("/{}Result", action));
  co_return Result<json::Value>{success, result.is_null() ? response : result};
}

Task<Result<json::Value>> Api::invoke(Service service, std::string action, json::Value input) {
  Headers headers{{"content-type", "application/x-amz-json-1.1"},
                  {"x-amz-target", fmt::format("{}.{}", service.version, action)}};
  const auto body = co_await post(service, action, std::move(headers), json::write(input));
  if (!body) co_return body.error();
  auto output = json::parse(*body);
  if (!output) co_return output.error().about(fmt::format("{}:{}", service.name, action));
  co_return output;
}

}  // namespace lastcall::aws
