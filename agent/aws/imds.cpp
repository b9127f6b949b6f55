#include "lastcall/aws/imds.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/plain_get.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

constexpr std::chrono::seconds token_life = 6h;

}  // namespace

Imds::Imds(io::HttpClient& http, const Environment& environment)
    : http_(http),
      endpoint_(environment.metadata_endpoint()),
      address_(io::plain_address(endpoint_)),
      disabled_(environment.is_on("AWS_EC2_METADATA_DISABLED")),
      renewing_(http.loop(), 1) {}

io::Request Imds::request(std::string_view path, std::string header) const {
  return {.url = fmt::format("{}/latest/{}", endpoint_, path),
          .headers = {std::move(header)},
          .timeout = 2s,
          .limit = std::size_t{64} * 1024,
          .direct = true};
}

Task<Result<>> Imds::fetch_token() {
  io::Request put = request("api/token", fmt::format("X-aws-ec2-metadata-token-ttl-seconds: {}", token_life.count()));
  put.method = "PUT";
  const auto response = co_await http_.send(std::move(put));
  if (!response) co_return response.error();
  if (!response->ok())
    co_return response->failure().as(response->failure().cause == Cause::throttled ? Cause::throttled
                                                                                   : Cause::transient);
  const std::string_view token = io::trim(response->body);
  if (!io::made_of(token, "+/=_-.~:", 1024)) co_return fail(Cause::invalid, "the reply is not a token");
  token_ = token;
  renew_at_ = io::now().mono + token_life * 5 / 6;
  co_return success;
}

/// Callers that come during a renewal share its result, rather than each waiting out a failure of its own.
Task<Result<>> Imds::renew_token() {
  const unsigned before = renewals_;
  const auto pass = co_await renewing_.enter();
  if (renewals_ == before) {
    last_renewal_ = co_await fetch_token();
    ++renewals_;
  }
  co_return last_renewal_;
}

Task<Result<Imds::Reply>> Imds::get(std::string path) {
  if (disabled_) co_return fail(Cause::denied, "AWS_EC2_METADATA_DISABLED is set; unset it");
  for (bool retried = false;; retried = true) {
    if (token_.empty() || io::now().mono >= renew_at_) {
      const auto renewed = co_await renew_token();
      if (!renewed && token_.empty()) co_return renewed.error().about("no IMDSv2 token");
    }
    const std::string token = token_;
    io::Request query = request(path, "X-aws-ec2-metadata-token: " + token);
    Task<Result<io::Response>> asking =
        address_ ? io::plain_get(http_.loop(), *address_, std::move(query)) : http_.send(std::move(query));
    auto response = co_await std::move(asking);
    if (!response) co_return response.error();
    if (response->status == 200) co_return Reply{std::move(response->body), response->date};
    if (response->status == 404) co_return Reply{std::nullopt, response->date};
    if (response->status == 401 && token_ == token) token_.clear();
    if (response->status != 401 || retried) co_return response->failure();
  }
}

Task<Result<std::string>> Imds::text(std::string path) {
  const auto reply = co_await get(path);
  if (!reply) co_return reply.error().as(Cause::transient).about("instance metadata " + path);
  if (!reply->body) co_return fail(Cause::absent, "instance metadata has no {}", path);
  co_return std::string{io::trim(*reply->body)};
}

}  // namespace lastcall::aws
