#pragma once

#include "lastcall/aws/imds.hpp"
#include "lastcall/aws/metadata.hpp"
#include "lastcall/core/clock.hpp"

namespace lastcall::aws {

/// This instance's identity, credentials and clock. Each is fetched when first needed, and then cached.
class Instance {
 public:
  Instance(io::HttpClient& http, Environment environment);

  [[nodiscard]] const Environment& environment() const { return environment_; }
  Imds& imds() { return imds_; }

  Task<Result<Identity>> identity();
  [[nodiscard]] const std::optional<Identity>& known_identity() const { return identity_; }

  /// Such as "spot" or "on-demand".
  Task<Result<std::string>> life_cycle();

  /// From the environment if set there, and otherwise the instance's own.
  Task<Result<std::string>> region();
  Task<std::string> endpoint(Service service, std::string region);

  /// The service's public endpoint, whatever the environment says.
  Task<std::string> default_endpoint(Service service, std::string region);

  /// From the environment if set there, and otherwise the role's.
  Task<Result<Credentials>> credentials();
  /// If renewing them fails, the old ones are used.
  Task<Result<Credentials>> role_credentials();
  Task<Result<std::string>> role_name();

  /// The IPv6 addresses of the primary network interface.
  Task<Result<std::vector<std::string>>> ipv6_addresses();
  [[nodiscard]] bool uses_role() const { return environment_.get("AWS_ACCESS_KEY_ID").empty(); }
  void invalidate_credentials() { credentials_invalid_ = true; }

  /// The agent's one clock: the host's, corrected by AWS's replies.
  [[nodiscard]] Timestamp now() const;
  [[nodiscard]] bool clock_is_confirmed() const { return correction_.confirmed(); }
  void read_clock(const io::Response& response);

  /// Marks the token, identity, credentials and clock correction as out of date, as they may be after hibernation.
  void forget();

 private:
  Task<Result<Identity>> fetch_identity();
  Task<Result<Credentials>> fetch_credentials();
  Task<std::string> endpoint_in(Environment environment, Service service, std::string region);

  Environment environment_;
  Imds imds_;
  io::SharedCall<Result<Identity>> identifying_;
  io::SharedCall<Result<Credentials>> renewing_;
  std::optional<Identity> identity_;
  Instant refresh_identity_at_ = Instant::max();
  std::optional<std::string> life_cycle_;
  std::optional<std::string> domain_;
  std::optional<Credentials> credentials_;
  bool credentials_invalid_ = false;  ///< AWS has rejected them, so callers wait for new ones
  bool credentials_stale_ = false;    ///< after hibernation: they are fetched again, but may still work
  Instant last_fetch_;
  ClockCorrection correction_;
  Duration logged_skew_{};
};

}  // namespace lastcall::aws
