#pragma once

#include <set>

#include "lastcall/aws/ecs.hpp"
#include "lastcall/docker/stopper.hpp"
#include "lastcall/workload/ecs/ecs.hpp"

namespace lastcall::workload::ecs {

/// Stops a task's containers through the engine, when StopTask is refused or brings no signal. ECS signals a task
/// behind a load balancer only after the deregistration delay, which is longer than a Spot notice by default.
class LocalStop {
 public:
  LocalStop(io::HttpClient& http, const Settings& settings, const io::Path& socket);

  /// How long after StopTask the containers are stopped. Zero if that cannot be done.
  Task<Duration> signal_delay();

  /// Runs `stop_task`, and stops the task's containers unless that brings a signal. Done if either has worked.
  Task<Answer> force(WorkloadEvents& events, std::string arn, Task<Result<>> stop_task);

  /// Whether each of its containers is being stopped through the engine, or has just been.
  [[nodiscard]] bool is_stopping(const aws::ecs::LocalTask& task) const;

  /// The latest list from the ECS agent. It is kept, as that agent may be down when it is needed.
  void set_tasks(std::vector<aws::ecs::LocalTask> tasks) { tasks_ = std::move(tasks); }
  [[nodiscard]] const std::vector<aws::ecs::LocalTask>& tasks() const { return tasks_; }

  void clear();

 private:
  struct Attempt;
  Task<> stop_unless_signalled(WorkloadEvents& events, std::string arn, Attempt& attempt);
  Task<Result<>> stop_container(WorkloadEvents& events, std::string id);
  /// Null if it is stopping, or has gone.
  [[nodiscard]] const aws::ecs::LocalTask* find_running(const std::string& arn) const;

  bool enabled_;
  Duration stop_timeout_;
  docker::Engine engine_;
  docker::Stopper stopper_{engine_};
  std::vector<aws::ecs::LocalTask> tasks_;
  std::set<std::string> not_running_;  ///< containers that needed no stop
};

}  // namespace lastcall::workload::ecs
