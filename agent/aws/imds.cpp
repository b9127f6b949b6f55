#include "lastcall/aws/imds.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

constexpr std::chrono::seconds token_life = 6h;

/// The service usually answers in a millisecond, and drops packets under load, so the timeout is short. It grows if
/// replies turn out to be slow.
constexpr Duration min_metadata_timeout = 2s;
constexpr Duration max_metadata_timeout = 20s;
/// A reply that takes longer than this may soon call for a longer timeout.
constexpr Duration max_usual_latency = 500ms;

/// The token is renewed before it expires. The old one still works then, so a caller waits only briefly for the new
/// one.
constexpr Duration early_renewal_timeout = 1s;
constexpr Duration early_renewal_margin = 1h;
constexpr Duration early_renewal_interval = 1min;

/// The reply with the token is the only one that has the hop limit, so the connection opens and then nothing comes.
Failure with_likely_cause(Failure failure) {
  if (io::in_pod() && failure.code != io::connection_refused) {
    failure.message +=
        "; in a pod with no hostNetwork, the likely cause is a metadata hop limit of 1. Set hostNetwork, or raise "
        "HttpPutResponseHopLimit to 2";
  }
  return failure;
}

}  // namespace

Imds::Imds(io::HttpClient& http, const Environment& environment, std::function<void(const io::Response&)> on_reply)
    : http_(http),
      on_reply_(std::move(on_reply)),
      endpoint_(environment.metadata_endpoint()),
      disabled_(environment.is_on("AWS_EC2_METADATA_DISABLED")),
      renewal_(http.loop()) {}

Task<Result<io::Response>> Imds::send(std::string method, std::string path, std::string header, io::Repeat repeat) {
  Latency& latency = latencies_[path];
  // A slow reply on another path shows that the service is slow, so this path need not time out to learn it.
  if (last_reply_took_ > min_metadata_timeout) latency.add(last_reply_took_);
  io::Request request{.method = method,
                      .url = fmt::format("{}/latest/{}", endpoint_, path),
                      .headers = {std::move(header)},
                      .timeout = latency.timeout(min_metadata_timeout, max_metadata_timeout),
                      .limit = std::size_t{64} * 1024,
                      .direct = true,
                      .poll = method == "GET"};
  if (request.timeout <= min_metadata_timeout) {
    request.repeat = std::move(repeat);
    co_return co_await send_once(std::move(request), latency);
  }

  // The service is either slow or dropping packets. So wait long for this request, and also keep sending new ones.
  Result<io::Response> response = io::no_answer();
  co_await io::race(io::store(send_once(request, latency), response),
                    io::store(send_until_answered(request, latency), response));
  co_return response;
}

Task<Result<io::Response>> Imds::send_until_answered(io::Request request, Latency& latency) {
  request.timeout = min_metadata_timeout;
  for (Instant began = io::now().mono;;) {
    co_await io::sleep(began + min_metadata_timeout - io::now().mono);
    began = io::now().mono;
    auto response = co_await send_once(request, latency);
    if (response) co_return response;
  }
}

Task<Result<io::Response>> Imds::send_once(io::Request request, Latency& latency) {
  io::SteadyTime sent = io::steady_now();
  if (request.repeat) {
    request.repeat = [&, repeat = std::move(request.repeat)](const io::Response& reply) {
      const auto next = std::max(reply.took, last_reply_took_) < max_usual_latency ? repeat(reply) : std::nullopt;
      if (next) record_reply(reply, latency);
      sent = next.value_or(sent);
      return next;
    };
  }
  auto response = co_await http_.send(std::move(request));
  if (response) record_reply(*response, latency);
  if (!response) latency.add(std::chrono::floor<Duration>(io::steady_now() - sent));
  co_return response;
}

void Imds::record_reply(const io::Response& response, Latency& latency) {
  latency.add(response.took);
  last_reply_took_ = response.took;
  on_reply_(response);
}

Task<Result<std::string>> Imds::fetch_token() {
  const std::string header = fmt::format("X-aws-ec2-metadata-token-ttl-seconds: {}", token_life.count());
  const auto response = co_await send("PUT", "api/token", header);
  if (!response) co_return with_likely_cause(response.error());
  if (!response->ok()) {
    const Failure failure = response->failure();
    co_return failure.as(failure.cause == Cause::throttled ? Cause::throttled : Cause::transient);
  }
  const std::string_view token = io::trim(response->body);
  if (!io::made_of(token, "+/=_-.~:", 1024)) co_return fail(Cause::invalid, "the reply is not a token");
  token_ = token;
  renew_at_ = io::now().mono + token_life - early_renewal_margin;
  co_return token_;
}

/// Returns a copy, because another call's 401 can clear `token_` at any wait.
Task<Result<std::string>> Imds::token() {
  if (!token_.empty() && io::now().mono >= renew_at_) {
    renew_at_ = io::now().mono + early_renewal_interval;
    co_await io::race(io::ignore_result(renewal_.run(fetch_token())), io::sleep(early_renewal_timeout));
  }
  if (!token_.empty()) co_return token_;
  const auto renewed = co_await renewal_.run(fetch_token());
  if (renewed) co_return *renewed;
  if (!token_.empty()) co_return token_;
  co_return renewed.error().about("no IMDSv2 token");
}

Task<Result<Imds::Body>> Imds::get(std::string path, io::Repeat repeat) {
  if (disabled_) co_return fail(Cause::denied, "AWS_EC2_METADATA_DISABLED is set; unset it");
  for (bool retried = false;; retried = true) {
    const auto used = co_await token();
    if (!used) co_return used.error();
    io::Repeat while_token_is_good;
    if (repeat) {
      while_token_is_good = [&](const io::Response& reply) {
        return token_ == *used && io::now().mono < renew_at_ ? repeat(reply) : std::nullopt;
      };
    }
    auto response = co_await send("GET", path, "X-aws-ec2-metadata-token: " + *used, while_token_is_good);
    if (!response) co_return response.error();
    if (response->status == 200) co_return Body{std::move(response->body)};
    if (response->status == 404) co_return Body{};
    if (response->status == 401 && token_ == *used) token_.clear();
    if (response->status != 401 || retried) co_return response->failure();
  }
}

Task<Result<std::string>> Imds::text(std::string path) {
  const auto body = co_await get(path);
  // A new error, without the reply's Retry-After, which would otherwise delay the caller's request to another server.
  if (!body) co_return fail(Cause::transient, "instance metadata {}: {}", path, body.error().message);
  if (!*body) co_return fail(Cause::absent, "instance metadata has no {}", path);
  co_return std::string{io::trim(**body)};
}

}  // namespace lastcall::aws
