#pragma once

#include "world/servers/server.hpp"

namespace lastcall::sim {

/// A receiver of reports.
class Webhook final : public Server {
 public:
  explicit Webhook(Timeline& timeline) : Server(timeline, "webhook", 19s) {}

  std::vector<json::Value> reports;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override {
    reports.push_back(*json::parse(call->body));
    record(Op::report, json::text(reports.back(), "/event"), *call);
    return io::Response{200};
  }
};

}  // namespace lastcall::sim
