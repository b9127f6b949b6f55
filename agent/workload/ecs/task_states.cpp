#include "lastcall/workload/ecs/task_states.hpp"

#include <set>

#include "lastcall/io/text.hpp"

namespace lastcall::workload::ecs {
namespace {

using aws::ecs::LocalTask;

/// Between these, the interval is a quarter of the time that has passed.
constexpr Duration min_refresh_interval = 5s;
constexpr Duration max_refresh_interval = 1min;
constexpr Duration denied_pause = 5min;

}  // namespace

Task<> TaskStates::refresh(std::string cluster, std::vector<LocalTask> tasks) {
  std::vector<std::string> arns;
  for (const LocalTask& task : tasks) {
    if (!task.stopping) arns.push_back(task.arn);
  }
  if (arns.empty()) co_return;
  const Instant now = io::now().mono;
  first_refresh_ = first_refresh_.value_or(now);
  next_refresh_ = now + std::clamp((now - *first_refresh_) / 4, min_refresh_interval, max_refresh_interval);

  const auto described = co_await aws::ecs::describe_tasks(api_, cluster, std::move(arns));
  denied_ = failed_as(described, Cause::denied);
  if (denied_) next_refresh_ = now + denied_pause;
  if (!described) co_return;
  std::set<std::string> services;
  tasks_.clear();
  for (const aws::ecs::TaskState& task : *described) {
    tasks_[task.arn] = task;
    if (!task.service.empty() && !daemons_.contains(task.service)) services.insert(task.service);
  }
  if (services.empty() || now < next_service_call_) co_return;

  std::vector<std::string> names(services.begin(), services.end());
  const auto found = co_await aws::ecs::describe_services(api_, cluster, std::move(names));
  if (failed_as(found, Cause::denied)) next_service_call_ = now + denied_pause;
  if (!found) co_return;
  for (const std::string& name : services) daemons_[name] = false;
  for (const aws::ecs::ServiceState& service : *found) daemons_[service.name] = service.daemon;
}

void TaskStates::clear() {
  tasks_.clear();
  daemons_.clear();
  first_refresh_.reset();
  next_refresh_ = next_service_call_ = Instant::min();
  denied_ = false;
}

bool TaskStates::is_daemon(const LocalTask& task) const {
  const auto state = tasks_.find(task.arn);
  return state != tasks_.end() && daemons_.contains(state->second.service) && daemons_.at(state->second.service);
}

std::string TaskStates::reason_to_stay(const LocalTask& task) const {
  const auto found = tasks_.find(task.arn);
  const std::string family = io::printable(task.family, 255);
  if (found == tasks_.end())
    return fmt::format("ECS has not told {} to stop{}", family, denied_ ? "; to see why, allow ecs:DescribeTasks" : "");
  const aws::ecs::TaskState& state = found->second;
  const std::string service = io::printable(state.service, 255);
  if (state.deactivating)
    return fmt::format("{} is DEACTIVATING: ECS signals it only after its load balancer's deregistration delay",
                       family);
  if (state.stop_requested) return fmt::format("ECS is about to stop {}", family);
  if (service.empty()) return fmt::format("{} is a standalone task, which ECS does not move", family);
  if (is_daemon(task)) return fmt::format("service {} is a daemon, which ECS stops after the other tasks", service);
  return fmt::format("service {} keeps it until a replacement can take over", service);
}

std::vector<core::Item> TaskStates::items(const std::vector<LocalTask>& tasks, Duration grace,
                                          Duration signal_delay) const {
  const bool has_daemons = std::ranges::any_of(tasks, [this](const LocalTask& task) { return is_daemon(task); });
  std::vector<core::Item> items;
  items.reserve(tasks.size());
  for (const LocalTask& task : tasks) {
    const bool daemon = is_daemon(task);
    items.push_back({.id = task.arn,
                     .name = fmt::format("task {}", io::after_last(task.arn, '/')),
                     .grace = grace,
                     .wave = daemon ? 1 : 0,
                     .forceable = true,
                     .fixed_grace = true,
                     .leaving = task.stopping,
                     .force_margin = signal_delay,
                     .force_early = has_daemons && !daemon ? grace : Duration{},
                     .blocker = task.stopping ? "" : reason_to_stay(task),
                     .owner = io::printable(task.family, 255)});
  }
  return items;
}

}  // namespace lastcall::workload::ecs
