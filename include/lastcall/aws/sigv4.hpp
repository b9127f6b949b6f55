#pragma once

#include <map>

#include "lastcall/aws/metadata.hpp"

namespace lastcall::aws {

using Parameters = std::vector<std::pair<std::string, std::string>>;

std::string form_encode(const Parameters& parameters);

/// Signature Version 4 of a request for "/". libcurl's own cannot presign a URL, and in 7.88 cannot use a corrected
/// clock.
class Signer {
 public:
  static constexpr const char* algorithm = "AWS4-HMAC-SHA256";

  Signer(Credentials credentials, std::string_view region, std::string_view service, WallTime time);

  [[nodiscard]] const std::string& stamp() const { return stamp_; }
  [[nodiscard]] std::string credential() const;

  /// `headers` are by lower-case name.
  [[nodiscard]] std::string signature(std::string_view method, Parameters query,
                                      const std::map<std::string, std::string>& headers, std::string_view body) const;

  /// The value of a POST's Authorization header.
  [[nodiscard]] std::string authorization(const std::map<std::string, std::string>& headers,
                                          std::string_view body) const;

 private:
  Credentials credentials_;
  std::string stamp_;
  std::string scope_;
};

}  // namespace lastcall::aws
