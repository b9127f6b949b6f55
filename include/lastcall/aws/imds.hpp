#pragma once

#include "lastcall/aws/environment.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/io/http_server.hpp"

namespace lastcall::aws {

/// The instance metadata service, version 2 only.
class Imds {
 public:
  struct Reply {
    std::optional<std::string> body;  ///< none for a 404
    std::optional<WallTime> date;
  };

  Imds(io::HttpClient& http, const Environment& environment);

  /// `path` follows /latest/. A failure never means that the path is absent.
  Task<Result<Reply>> get(std::string path);

  /// As `get`, for a path that has to be there.
  Task<Result<std::string>> text(std::string path);

  void forget_token() { token_.clear(); }

 private:
  Task<Result<>> renew_token();
  Task<Result<>> fetch_token();
  [[nodiscard]] io::Request request(std::string_view path, std::string header) const;

  io::HttpClient& http_;
  std::string endpoint_;
  std::optional<io::Address> address_;  ///< where the endpoint is a bare one, as the real service is
  bool disabled_;
  std::string token_;
  Instant renew_at_;
  io::Turnstile renewing_;
  unsigned renewals_ = 0;
  Result<> last_renewal_;
};

}  // namespace lastcall::aws
