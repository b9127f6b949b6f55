#include "lastcall/workload/containers/starter.hpp"

#include <set>

#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"

namespace lastcall::workload::containers {
namespace {

using core::Status;

constexpr std::size_t parallel_starts = 8;

/// How long a health check that has not passed delays the containers that depend on it, and traffic.
constexpr Duration health_timeout = 2min;

/// How long a container that the engine cannot describe delays those that depend on it.
constexpr Duration unknown_timeout = 1min;

bool needs_start(const Stopped& stopped, const docker::Details& details) {
  if (details.running || details.removed) return false;
  return details.started_at == stopped.started_at || stopped.started_at == unknown_start;
}

/// For a container that has been started since it was stopped, by the agent or otherwise.
Answer check_started(WorkloadEvents& events, const std::string& name, const docker::Details& details, Instant since) {
  if (!details.running) {
    events.report({name, "it was started again, but has exited", core::Effect::noted});
  } else if (details.healthy) {
    log::write(log::Level::info, "running again", name);
  } else if (io::now().mono < since + health_timeout) {
    return Answer::not_yet(name + " is not healthy yet");
  } else {
    events.report({name, "it is running again, but has not become healthy", core::Effect::noted});
  }
  return Answer::done();
}

}  // namespace

Task<Answer> Starter::advance_one(WorkloadEvents& events, docker::Engine& engine, Stopped stopped) {
  const std::string name = title(stopped.name);
  progress_.try_emplace(stopped.id);
  auto details = co_await engine.inspect(stopped.id);
  if (failed_as(details, Cause::absent) && engine.known_socket() != stopped.socket) {
    docker::Engine earlier{engine.http(), stopped.socket};  // docker.socket has changed
    co_return co_await advance_one(events, earlier, std::move(stopped));
  }
  if (details && needs_start(stopped, *details) && !progress_[stopped.id].started) {
    const auto started = co_await engine.start(stopped.id);
    if (!started && !failed_as(started, Cause::absent)) {
      if (!docker::is_error_reply(started.error())) co_return started.error().about(name);
      const std::string why = "it did not start: " + started.error().message;
      events.report({name, why, core::Effect::noted});
      co_return Answer::failed(fmt::format("{}: {}; start it or remove it", name, why));
    }
    progress_[stopped.id].started = io::now().mono;
    details = co_await engine.inspect(stopped.id);
  }
  if (details ? details->removed : failed_as(details, Cause::absent)) {
    events.report(
        {name, "it cannot be started again, as it has been removed (by --rm, or by hand)", core::Effect::noted});
    co_return Answer::nothing_to_do();
  }
  if (!details) co_return details.error().about(name);

  const Progress& progress = progress_[stopped.id];
  if (progress.started || (details->started_at != stopped.started_at && stopped.started_at != unknown_start))
    co_return check_started(events, name, *details, progress.started.value_or(progress.first_seen));
  // It still runs. An earlier process's request may be under way, and only time can show that there is none.
  const Instant now = io::now().mono;
  const bool may_stop =
      stopper_.stopping(stopped.id, now) || now < progress.first_seen + details->stop_timeout + docker::kill_time;
  co_return may_stop ? Answer::not_yet(name + " is still stopping") : Answer::nothing_to_do();
}

/// A container that cannot be started does not keep the others down.
bool Starter::delays_next_wave(const std::string& id, const Answer& answer) const {
  const auto progress = progress_.find(id);
  if (answer.is(Status::unknown) && progress != progress_.end())
    return io::now().mono < progress->second.first_seen + unknown_timeout;
  return answer.is(Status::not_yet);
}

Task<Answer> Starter::advance(WorkloadEvents& events) {
  // This tells an engine that is down from one container that is broken.
  if (const auto listed = co_await engine_.list_running(); !listed) co_return listed.error();

  std::vector<Stopped> queue = parse_record(events.undo_record());
  std::ranges::stable_sort(queue, std::greater{}, &Stopped::wave);
  std::set<std::string> settled;
  std::vector<Answer> pending;
  std::optional<int> last_wave;  // set once a container delays the next
  for (auto next = queue.begin(); next != queue.end() && last_wave.value_or(next->wave) == next->wave;) {
    const auto first = next;
    std::vector<Task<Answer>> batch;
    for (; next != queue.end() && next->wave == first->wave && batch.size() < parallel_starts; ++next)
      batch.push_back(advance_one(events, engine_, *next));
    const std::vector<Answer> answers = co_await io::gather(std::move(batch));
    for (auto each = first; const Answer& answer : answers) {
      if (answer.succeeded()) {
        settled.insert(each->id);
      } else {
        pending.push_back(answer);
        if (delays_next_wave(each->id, answer)) last_wave = each->wave;
      }
      ++each;
    }
  }

  std::vector<Stopped> left = parse_record(events.undo_record());
  std::erase_if(left, [&](const Stopped& each) { return settled.contains(each.id); });
  events.set_undo_record(to_record(left));
  co_return core::worst_of(pending);
}

}  // namespace lastcall::workload::containers
