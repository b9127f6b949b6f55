#pragma once

#include "lastcall/aws/instance.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::aws {

using Parameters = std::vector<std::pair<std::string, std::string>>;

/// Signed calls. Each is tried once; a failure names the IAM action, and its `code` is AWS's.
class Api {
 public:
  Api(io::HttpClient& http, Instance& instance);

  Instance& instance() { return instance_; }

  /// Gives what is inside <ActionResult>, or for EC2 inside <ActionResponse>.
  Task<Result<json::Value>> query(Service service, std::string action, Parameters parameters);

  Task<Result<json::Value>> invoke(Service service, std::string action, json::Value input);

 private:
  Task<Result<std::string>> post(Service service, std::string action, std::vector<std::string> headers,
                                 std::string body);

  io::HttpClient& http_;
  Instance& instance_;
  std::shared_ptr<const io::Tls> tls_;
};

/// What an error reply, in any of AWS's three forms, means.
Failure classify(const io::Response& response);

std::string form_encode(const Parameters& parameters);

}  // namespace lastcall::aws
