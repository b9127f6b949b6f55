#include "lastcall/aws/instance.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {

Instance::Instance(io::HttpClient& http, Environment environment)
    : environment_(std::move(environment)), imds_(http, environment_), identifying_(http.loop(), 1) {}

Task<Result<Identity>> Instance::identity() {
  if (identity_ && !identity_stale_) co_return *identity_;
  const auto pass = co_await identifying_.enter();
  if (identity_ && !identity_stale_) co_return *identity_;
  const auto body = co_await imds_.text("dynamic/instance-identity/document");
  const auto identity = body ? parse_identity(*body) : Result<Identity>{body.error()};
  if (identity) {
    identity_ = *identity;
    identity_stale_ = false;
  }
  if (identity_) co_return *identity_;
  co_return identity.error().as(Cause::transient).about("this instance's identity is unknown");
}

Task<Result<std::string>> Instance::region() {
  if (std::string named = environment_.region(); !named.empty()) {
    if (!io::made_of(named, "-")) co_return fail(Cause::denied, "AWS_REGION is not a region's name");
    co_return named;
  }
  const auto self = co_await identity();
  if (!self) co_return self.error();
  co_return self->region;
}

Task<std::string> Instance::endpoint(Service service, std::string region) {
  // The domain is only worth asking for where it would be used, and for the instance's own region.
  const bool needed = environment_.endpoint(service, region) != environment_.endpoint(service, region, "?");
  if (!needed || !identity_ || identity_->region != region) co_return environment_.endpoint(service, region);
  if (!domain_) {
    const auto domain = co_await imds_.text("meta-data/services/domain");
    if (domain && io::made_of(*domain, ".-")) domain_ = *domain;
  }
  co_return environment_.endpoint(service, region, domain_.value_or(""));
}

Task<Result<Credentials>> Instance::fetch_credentials() {
  const std::string folder = "meta-data/iam/security-credentials/";
  const auto role = co_await imds_.text(folder);
  if (failed_as(role, Cause::absent))
    co_return fail(Cause::denied, "this instance has no IAM role; attach an instance profile");
  if (!role) co_return role.error();
  if (!io::made_of(*role, "+=,.@_-"))
    co_return fail(Cause::invalid, "the metadata service's reply is not a role's name");
  const auto body = co_await imds_.text(folder + *role);
  if (!body) co_return body.error().as(Cause::transient);
  co_return parse_credentials(*body);
}

Task<Result<Credentials>> Instance::credentials() {
  if (!uses_role()) {
    co_return Credentials{environment_.get("AWS_ACCESS_KEY_ID"), environment_.get("AWS_SECRET_ACCESS_KEY"),
                          environment_.get("AWS_SESSION_TOKEN"), std::nullopt};
  }
  if (credentials_ && !distrusted_) {
    // New ones appear between 15 and 5 minutes before the old expire.
    const Duration left = credentials_->expires.value_or(WallTime{}) - time();
    if (left > 15min || io::now().mono - last_fetch_ < (left > 5min ? 1min : 1s)) co_return *credentials_;
  }
  last_fetch_ = io::now().mono;
  const auto fresh = co_await fetch_credentials();
  if (fresh) {
    credentials_ = *fresh;
    distrusted_ = false;
  }
  if (credentials_) co_return *credentials_;
  co_return fresh.error().about("no AWS credentials");
}

WallTime Instance::time() const { return io::now().wall + skew_; }

bool Instance::heard_time(WallTime date) {
  if (std::chrono::abs(date - time()) <= clock_tolerance) return false;
  skew_ = date - io::now().wall;
  return true;
}

void Instance::forget() {
  imds_.forget_token();
  identity_stale_ = distrusted_ = true;
  skew_ = {};
}

}  // namespace lastcall::aws
