#pragma once

#include "world/servers/server.hpp"

namespace lastcall::sim {

/// A target group that has this instance and one other.
struct TargetGroup {
  std::string name;
  Duration delay = 5s;                   ///< of deregistration
  bool attached = true;                  ///< to the Auto Scaling group
  std::string state = "healthy";         ///< while it is registered
  Duration registered_since = long_ago;  ///< `never` once it is deregistered
  Duration unused_from = never;
  bool deregistered_by_agent = false;

  [[nodiscard]] std::string arn() const {
    return "arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/" + name + "/1";
  }
  [[nodiscard]] bool registered() const { return registered_since != never; }
};

/// Elastic Load Balancing.
class Elb final : public QueryServer {
 public:
  Elb(Timeline& timeline, const std::string& instance_id) : QueryServer(timeline, "elb"), instance_id_(instance_id) {}

  void deregister(TargetGroup& group);
  void register_target(TargetGroup& group);

  std::vector<TargetGroup> groups;

 private:
  std::optional<io::Response> handle(const CallPtr& call) override;
  [[nodiscard]] std::string health(const TargetGroup& group, bool only_ours) const;

  const std::string& instance_id_;
};

}  // namespace lastcall::sim
