#pragma once

#include "lastcall/aws/instance.hpp"
#include "lastcall/aws/rate_limiter.hpp"
#include "lastcall/aws/sigv4.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::aws {

/// Signed calls. Each is tried once, unless a wrong clock got it rejected. A failure names the IAM action, and its
/// `code` is AWS's.
class Api {
 public:
  Api(io::HttpClient& http, Instance& instance);

  Instance& instance() { return instance_; }

  /// The last error in which AWS rejected the credentials themselves, if any.
  [[nodiscard]] const std::optional<Failure>& refusal() const { return refusal_; }

  /// Returns the content of <ActionResult>, or for EC2 of <ActionResponse>.
  Task<Result<json::Value>> query(Service service, std::string action, Parameters parameters,
                                  Priority priority = Priority::read);

  /// With no `region`, the agent's own.
  Task<Result<json::Value>> invoke(Service service, std::string action, json::Value input, Priority priority,
                                   std::string region = {});

 private:
  struct Call {
    Service service;
    std::string action;
    Priority priority;
    std::map<std::string, std::string> headers;
    std::string body;
    std::string region{};
  };

  Task<Result<std::string>> post(Call call);
  Task<Result<io::Response>> send(Call call);
  Result<std::string> read_reply(io::Response response, bool clock_differs);

  io::HttpClient& http_;
  Instance& instance_;
  std::shared_ptr<const io::Tls> tls_;
  std::optional<Failure> refusal_;
  std::map<std::string_view, RateLimiter> rate_limiters_;  ///< by service
};

/// Classifies an error reply, in any of AWS's three formats.
Failure classify(const io::Response& response);

/// Whether an error code says that IAM denied the action.
inline bool is_access_denied(std::string_view code) {
  return code.starts_with("AccessDenied") || code == "UnauthorizedOperation";
}

inline Failure access_denied(std::string code) {
  return {Cause::denied, "denied; allow it in the instance's role (`lastcall policy` prints the policy)",
          std::move(code)};
}

}  // namespace lastcall::aws
