#pragma once

#include "lastcall/io/http_server.hpp"

namespace lastcall::drill {

/// A metadata service and an Auto Scaling group of one instance, with both of our lifecycle hooks.
class Cloud {
 public:
  /// `hook_limit` is the hooks' global timeout.
  explicit Cloud(Duration hook_limit) : hook_limit_(hook_limit) {}

  io::Reply answer(const io::Incoming& request);

  void launch() { state_ = "Pending:Wait"; }
  void interrupt(WallTime at);
  void recommend_rebalance(WallTime at);
  void schedule_reboot(WallTime at);
  void scale_in();

  /// The instance's lifecycle state.
  [[nodiscard]] const std::string& state() const { return state_; }

 private:
  [[nodiscard]] io::Reply metadata(const io::Incoming& request) const;
  io::Reply autoscaling(std::string_view form);

  Duration hook_limit_;
  std::string state_ = "InService";
  std::map<std::string, std::string> notices_{{"autoscaling/target-lifecycle-state", "InService"}};
};

}  // namespace lastcall::drill
