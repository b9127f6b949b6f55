#include "lastcall/workload/ecs/local_stop.hpp"

#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload::ecs {
namespace {

/// How long StopTask has to reach the ECS agent.
constexpr Duration signal_timeout = 3s;
constexpr Duration signal_check_interval = 100ms;

/// How long the ECS agent has to report that a container has exited. It may instead restart it, by a restart policy.
constexpr Duration exit_report_time = 3s;

}  // namespace

struct LocalStop::Attempt {
  io::AsyncEvent signalled;
  std::optional<Result<>> stop_task{};  ///< none until it is answered
  Result<> local = success;
};

LocalStop::LocalStop(io::HttpClient& http, const Settings& settings, const io::Path& socket)
    : enabled_(settings.stop_locally), stop_timeout_(settings.stop_timeout), engine_(http, socket) {}

Task<Duration> LocalStop::signal_delay() {
  if (!enabled_) co_return Duration{};
  const auto socket = co_await io::within(io::disk_timeout, engine_.socket());
  co_return failed_with(socket, docker::no_socket) ? Duration{} : signal_timeout;
}

const aws::ecs::LocalTask* LocalStop::find_running(const std::string& arn) const {
  const auto task = std::ranges::find(tasks_, arn, &aws::ecs::LocalTask::arn);
  return task == tasks_.end() || task->stopping ? nullptr : &*task;
}

bool LocalStop::is_stopping(const aws::ecs::LocalTask& task) const {
  const auto asked = [this](const std::string& id) {
    return stopper_.stopping(id, io::now().mono - exit_report_time) && *stopper_.find(id)->result;
  };
  return std::ranges::any_of(task.container_ids, asked) &&
         std::ranges::all_of(task.container_ids,
                             [&](const std::string& id) { return asked(id) || not_running_.contains(id); });
}

Task<Result<>> LocalStop::stop_container(WorkloadEvents& events, std::string id) {
  if (!docker::is_container_id(id)) co_return fail(Cause::invalid, "the ECS agent gives a DockerId that is not one");
  const docker::Stopper::Spawn spawn = [&events](Task<> task) { events.spawn(std::move(task)); };
  const docker::StopTimeout timeout{stop_timeout_};
  const auto stopping = co_await stopper_.stop(spawn, id, timeout);
  if (!stopping && !failed_as(stopping, Cause::absent)) co_return stopping.error();
  if (stopping && *stopping) {
    not_running_.erase(id);
  } else {
    not_running_.insert(id);
  }
  co_return success;
}

Task<> LocalStop::stop_unless_signalled(WorkloadEvents& events, std::string arn, Attempt& attempt) {
  const Instant limit = io::now().mono + signal_timeout;
  const auto refused = [&attempt] { return attempt.stop_task && !*attempt.stop_task; };
  while (find_running(arn) && !refused() && io::now().mono < limit) co_await io::sleep(signal_check_interval);
  if (const aws::ecs::LocalTask* running = find_running(arn)) {
    const aws::ecs::LocalTask task = *running;
    std::vector<Task<Result<>>> stops;
    stops.reserve(task.container_ids.size());
    for (const std::string& id : task.container_ids) stops.push_back(stop_container(events, id));
    attempt.local = co_await io::all_succeed(std::move(stops));
    if (attempt.local && !is_stopping(task))
      attempt.local = fail(Cause::absent, "the engine runs none of its containers");
    if (!attempt.local) co_return;
    log::warn("task {}: StopTask {}, so its containers are being stopped through the engine", io::after_last(arn, '/'),
              refused() ? "failed" : "brought no signal");
  }
  attempt.signalled.set();
}

Task<Answer> LocalStop::force(WorkloadEvents& events, std::string arn, Task<Result<>> stop_task) {
  const Duration delay = co_await signal_delay();
  if (delay == Duration{}) co_return co_await std::move(stop_task);

  Attempt attempt{io::AsyncEvent{engine_.loop()}};
  co_await io::first_of(
      io::all(io::store(std::move(stop_task), attempt.stop_task), stop_unless_signalled(events, arn, attempt)),
      attempt.signalled.wait());
  if (attempt.signalled.is_set()) co_return Answer::done();
  const Result<>& asked = attempt.stop_task.value();
  const std::string why = fmt::format("{}; and {}", asked ? "StopTask has brought no signal" : asked.error().message,
                                      attempt.local.error().message);
  const bool both_denied = failed_as(asked, Cause::denied) && failed_as(attempt.local, Cause::denied);
  co_return both_denied ? Answer::failed(why) : Answer::unknown(why);
}

void LocalStop::clear() {
  stopper_.forget_all();
  not_running_.clear();
  tasks_.clear();
}

}  // namespace lastcall::workload::ecs
