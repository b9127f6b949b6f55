#include "lastcall/aws/instance.hpp"

#include "lastcall/io/clock.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

// New role credentials appear between 15 and 5 minutes before the old ones expire. Ask slowly, then quickly.
constexpr Duration renewal_begins = 15min;
constexpr Duration renewal_overdue = 5min;
constexpr Duration renewal_interval = 1min;
constexpr Duration overdue_renewal_interval = 1s;

/// How long a caller waits for a new identity or new credentials, while the old ones can still be used.
constexpr Duration renewal_timeout = 1s;

constexpr const char* roles_path = "meta-data/iam/security-credentials/";

}  // namespace

Instance::Instance(io::HttpClient& http, Environment environment)
    : environment_(std::move(environment)),
      imds_(http, environment_, [this](const io::Response& response) { read_clock(response); }),
      identifying_(http.loop()),
      renewing_(http.loop()) {}

Task<Result<Identity>> Instance::fetch_identity() {
  const auto body = co_await imds_.text("dynamic/instance-identity/document");
  auto identity = body ? parse_identity(*body) : Result<Identity>{body.error()};
  if (identity) {
    identity_ = *identity;
    refresh_identity_at_ = Instant::max();
  }
  co_return identity;
}

Task<Result<Identity>> Instance::identity() {
  if (identity_ && io::now().mono < refresh_identity_at_) co_return *identity_;
  refresh_identity_at_ = io::now().mono + renewal_interval;
  const Duration timeout = identity_ ? renewal_timeout : Duration::max();
  const auto fetched = co_await io::within(timeout, identifying_.run(fetch_identity()));
  if (identity_) co_return *identity_;
  co_return fetched.error().as(Cause::transient).about("this instance's identity is unknown");
}

Task<Result<std::string>> Instance::life_cycle() {
  if (life_cycle_) co_return *life_cycle_;
  const auto reply = co_await imds_.text("meta-data/instance-life-cycle");
  if (reply) life_cycle_ = *reply;
  co_return reply;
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

Task<std::string> Instance::endpoint_in(Environment environment, Service service, std::string region) {
  // Fetch the domain only if the endpoint depends on it, and only for the instance's own region.
  const bool needed = environment.endpoint(service, region) != environment.endpoint(service, region, "?");
  if (!needed || !identity_ || identity_->region != region) co_return environment.endpoint(service, region);
  if (!domain_) {
    const auto domain = co_await imds_.text("meta-data/services/domain");
    if (domain && io::made_of(*domain, ".-")) domain_ = *domain;
  }
  co_return environment.endpoint(service, region, domain_.value_or(""));
}

Task<std::string> Instance::endpoint(Service service, std::string region) {
  return endpoint_in(environment_, service, std::move(region));
}

Task<std::string> Instance::default_endpoint(Service service, std::string region) {
  return endpoint_in(Environment{{}}, service, std::move(region));
}

Task<Result<std::vector<std::string>>> Instance::ipv6_addresses() {
  const auto mac = co_await imds_.text("meta-data/mac");
  if (!mac) co_return mac.error().as(Cause::transient);
  if (!io::made_of(*mac, ":")) co_return fail(Cause::invalid, "the metadata service's reply is not a MAC address");
  const auto listed = co_await imds_.get(fmt::format("meta-data/network/interfaces/macs/{}/ipv6s", *mac));
  if (!listed) co_return listed.error();
  co_return *listed ? io::split(io::trim(**listed), '\n') : std::vector<std::string>{};
}

Task<Result<std::string>> Instance::role_name() {
  const auto role = co_await imds_.text(roles_path);
  if (failed_as(role, Cause::absent))
    co_return fail(Cause::denied, "this instance has no IAM role; attach an instance profile");
  if (!role) co_return role.error();
  if (!io::made_of(*role, "+=,.@_-"))
    co_return fail(Cause::invalid, "the metadata service's reply is not a role's name");
  co_return role;
}

Task<Result<Credentials>> Instance::fetch_credentials() {
  const auto role = co_await role_name();
  if (!role) co_return role.error();
  const auto body = co_await imds_.text(roles_path + *role);
  if (!body) co_return body.error().as(Cause::transient);
  co_return parse_credentials(*body);
}

Task<Result<Credentials>> Instance::credentials() {
  if (!uses_role()) {
    co_return Credentials{environment_.get("AWS_ACCESS_KEY_ID"), environment_.get("AWS_SECRET_ACCESS_KEY"),
                          environment_.get("AWS_SESSION_TOKEN"), std::nullopt};
  }
  co_return co_await role_credentials();
}

Task<Result<Credentials>> Instance::role_credentials() {
  Duration timeout = Duration::max();
  if (credentials_ && !credentials_invalid_) {
    const Duration left = credentials_->expires.value_or(WallTime{}) - now().wall;
    const Duration interval = left > renewal_overdue ? renewal_interval : overdue_renewal_interval;
    const bool due = left <= renewal_begins && io::now().mono - last_fetch_ >= interval;
    if (!std::exchange(credentials_stale_, false) && !due) co_return *credentials_;
    if (left > Duration{}) timeout = renewal_timeout;
  }
  const auto fresh = co_await io::within(timeout, renewing_.run(fetch_credentials()));
  last_fetch_ = io::now().mono;  // only now, so that other callers meanwhile wait for this fetch too
  if (fresh) {
    credentials_ = *fresh;
    credentials_invalid_ = false;
  }
  if (credentials_) co_return *credentials_;
  co_return fresh.error().about("no AWS credentials");
}

Timestamp Instance::now() const { return correction_.apply(io::now()); }

void Instance::read_clock(const io::Response& response) {
  if (!response.date) return;
  const Timestamp host = io::now();
  correction_.add_reading(*response.date, host.mono, response.took);
  const Duration skew = correction_.apply(host).wall - host.wall;
  if (std::chrono::abs(skew - logged_skew_) <= clock_tolerance) return;
  logged_skew_ = skew;
  if (skew == Duration{}) return;
  log::warn("this host's clock is {} {} AWS's, which is used instead; check time synchronisation",
            roughly(std::chrono::abs(skew)), skew > Duration{} ? "behind" : "ahead of");
}

void Instance::forget() {
  imds_.forget_token();
  refresh_identity_at_ = Instant::min();
  credentials_stale_ = true;
  correction_ = {};
}

}  // namespace lastcall::aws
