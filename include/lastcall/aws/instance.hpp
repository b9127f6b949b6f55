#pragma once

#include "lastcall/aws/imds.hpp"
#include "lastcall/aws/metadata.hpp"
#include "lastcall/core/clock.hpp"

namespace lastcall::aws {

/// Who this host is, and what it signs with. Each is fetched when first needed, and then kept.
class Instance {
 public:
  Instance(io::HttpClient& http, Environment environment);

  [[nodiscard]] const Environment& environment() const { return environment_; }
  Imds& imds() { return imds_; }

  Task<Result<Identity>> identity();
  [[nodiscard]] const std::optional<Identity>& known_identity() const { return identity_; }

  /// The environment's, else the instance's own.
  Task<Result<std::string>> region();
  Task<std::string> endpoint(Service service, std::string region);

  /// The key variables, else the role's. Those are renewed ahead of their expiry, and kept where that fails.
  Task<Result<Credentials>> credentials();
  [[nodiscard]] bool uses_role() const { return environment_.get("AWS_ACCESS_KEY_ID").empty(); }
  void distrust_credentials() { distrusted_ = true; }

  /// The agent's one clock: the host's, corrected by AWS's replies.
  [[nodiscard]] Moment now() const;
  [[nodiscard]] bool clock_is_corrected() const;
  [[nodiscard]] bool clock_is_confirmed() const { return correction_.confirmed(); }
  void read_clock(const io::Response& response);

  /// After hibernation, nothing fetched before it can be counted on.
  void forget();

 private:
  Task<Result<Identity>> fetch_identity();
  Task<Result<Credentials>> fetch_credentials();

  Environment environment_;
  Imds imds_;
  io::SharedCall<Result<Identity>> identifying_;
  io::SharedCall<Result<Credentials>> renewing_;
  std::optional<Identity> identity_;
  bool identity_stale_ = false;
  std::optional<std::string> domain_;
  std::optional<Credentials> credentials_;
  bool distrusted_ = false;
  Instant last_fetch_;
  ClockCorrection correction_;
  Duration logged_skew_{};
};

}  // namespace lastcall::aws
