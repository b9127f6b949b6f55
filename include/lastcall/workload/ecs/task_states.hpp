#pragma once

#include <map>

#include "lastcall/aws/ecs.hpp"
#include "lastcall/core/workload.hpp"

namespace lastcall::workload::ecs {

/// What the ECS API adds to the local agent's list: why a task is still here, and whether it is a daemon. A drain works
/// without it, as a stock role may not ask.
class TaskStates {
 public:
  explicit TaskStates(aws::Api& api) : api_(api) {}

  /// Whether it is time for a `refresh`. Each is a call against a quota that the whole account shares.
  [[nodiscard]] bool due() const { return io::now().mono >= next_refresh_; }
  Task<> refresh(std::string cluster, std::vector<aws::ecs::LocalTask> tasks);
  void clear();

  [[nodiscard]] std::vector<core::Item> items(const std::vector<aws::ecs::LocalTask>& tasks, Duration grace,
                                              Duration signal_delay) const;

 private:
  [[nodiscard]] bool is_daemon(const aws::ecs::LocalTask& task) const;
  [[nodiscard]] std::string reason_to_stay(const aws::ecs::LocalTask& task) const;

  aws::Api& api_;
  std::map<std::string, aws::ecs::TaskState> tasks_;  ///< by ARN
  std::map<std::string, bool> daemons_;               ///< by the service's name
  std::optional<Instant> first_refresh_;
  Instant next_refresh_ = Instant::min();
  Instant next_service_call_ = Instant::min();
  bool denied_ = false;
};

}  // namespace lastcall::workload::ecs
