#pragma once

#include "lastcall/io/process.hpp"

namespace lastcall::aws {

struct Service {
  std::string_view name;  ///< in host names, signatures and IAM actions
  std::string_view variable;
  std::string_view version;
};

namespace service {
inline constexpr Service autoscaling{"autoscaling", "AUTO_SCALING", "2011-01-01"};
inline constexpr Service ec2{"ec2", "EC2", "2016-11-15"};
inline constexpr Service ecs{"ecs", "ECS", "AmazonEC2ContainerServiceV20141113"};
inline constexpr Service elb{"elasticloadbalancing", "ELASTIC_LOAD_BALANCING_V2", "2015-12-01"};
inline constexpr Service eventbridge{"events", "EVENTBRIDGE", "AWSEvents"};
inline constexpr Service sts{"sts", "STS", "2011-06-15"};
}  // namespace service

struct Partition {
  std::string_view region_prefix;
  std::string_view name;
  std::string_view domain;
  std::string_view dual_stack_domain;
};

const Partition& partition_of(std::string_view region);

/// The AWS_* environment variables, read the way that AWS's SDKs read them.
class Environment {
 public:
  explicit Environment(io::Environment variables) : variables_(std::move(variables)) {}

  /// Empty where it is not set.
  [[nodiscard]] std::string get(const std::string& name) const;
  [[nodiscard]] bool is_on(const std::string& name) const;
  [[nodiscard]] const io::Environment& variables() const { return variables_; }

  [[nodiscard]] std::string region() const;

  /// Endpoints have no trailing slash.
  [[nodiscard]] std::string metadata_endpoint() const;

  /// `domain` comes from the metadata service. It makes a partition that is newer than this program work.
  [[nodiscard]] std::string endpoint(const Service& service, std::string_view region,
                                     std::string_view domain = "") const;

 private:
  io::Environment variables_;
};

}  // namespace lastcall::aws
