#pragma once

#include "lastcall/aws/api.hpp"
#include "lastcall/core/event.hpp"

namespace lastcall::aws {

class AutoScaling {
 public:
  AutoScaling(io::Loop& loop, Api& api)
      : api_(api), describing_(loop, [this] { return fetch_membership(); }), asked_(loop) {}

  /// This instance's entry. None where it is in no group.
  Task<Result<std::optional<core::Membership>>> describe_instance() { return describing_.run(); }

  /// The group that the instance was last seen in. It is looked up where that has not been done, or where the instance
  /// was in no group then, and `expected` says that it is now.
  Task<Result<std::optional<std::string>>> group_name(bool expected = false);

  /// Ends once a `describe_instance` has worked.
  Task<> until_described() { return asked_.wait(); }

  [[nodiscard]] bool protected_from_scale_in() const { return protected_; }

  Task<Result<std::vector<core::LifecycleHook>>> describe_hooks(std::string group);
  Task<Result<json::Value>> describe_group(std::string group);
  Task<Result<std::vector<std::string>>> target_groups(std::string group);

  /// With no verdict, a heartbeat. Fails as absent where the hook does not hold the instance.
  Task<Result<>> signal_hook(std::string group, std::string hook, std::optional<core::Verdict> verdict);

 private:
  Task<Result<std::optional<core::Membership>>> fetch_membership();

  Api& api_;
  io::SharedCall<Result<std::optional<core::Membership>>> describing_;
  io::Flag asked_;
  std::optional<std::string> group_;
  bool protected_ = false;
};

Result<std::optional<core::Membership>> read_membership(const json::Value& result, std::string_view instance_id);
Result<std::vector<core::LifecycleHook>> read_hooks(const json::Value& result);

}  // namespace lastcall::aws
