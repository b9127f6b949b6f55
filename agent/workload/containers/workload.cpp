#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"
#include "lastcall/workload/containers/starter.hpp"
#include "lastcall/workload/containers/tracker.hpp"

namespace lastcall::workload::containers {
namespace {

/// An answer to a stop request says when one of ours has gone. Polling finds those that start or exit by themselves.
constexpr Duration poll_interval = 500ms;
constexpr Duration empty_poll_interval = 2s;

/// How long a listing waits for inspections. One container that hangs must not hold up the others.
constexpr Duration inspection_wait = 1s;
constexpr Duration preview_inspection_wait = 20s;

// A listing and a change of the undo record each cost as much as there are containers. With many, they are rarer.

Duration min_poll_interval(std::int64_t containers) { return std::clamp<Duration>(containers * 1ms, 100ms, 2s); }

/// Containers that are asked within this time share one change of the undo record.
Duration record_delay(std::int64_t containers) { return std::clamp<Duration>(containers * 1ms / 10, 5ms, 200ms); }

std::string merge_records(const std::string& older, const std::string& newer) {
  return merge(older, parse_record(newer));
}

class Containers final : public Workload {
 public:
  Containers(io::HttpClient& http, const Settings& settings)
      : enabled_(settings.enabled), engine_(http, settings.socket_path()) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name, .role = core::Role::local, .merge_records = merge_records};
  }

  Task<YesNo> present() override { co_return enabled_ ? YesNo::yes : YesNo::no; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    starter_.forget();
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    for (;;) {
      if (!followed_record_) follow_record(events);
      if (const auto listed = co_await tracker_.list(); !listed) co_return listed.error();
      const auto inspected = std::make_shared<io::AsyncEvent>(engine_.loop());
      events.spawn(inspect(inspected));
      co_await inspected->wait_for(inspection_wait);
      for (const core::Problem& problem : tracker_.take_problems()) events.report(problem);
      std::vector<core::Item> items = tracker_.items();
      const Instant next_poll = io::now().mono + (items.empty() ? empty_poll_interval : poll_interval);
      events.list(std::move(items));
      co_await io::sleep(min_poll_interval(tracker_.count()));
      co_await io::race(stopper_.wait_for_answer(), io::sleep(next_poll - io::now().mono));
    }
  }

  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const docker::Container* container = tracker_.find(request.id);
    if (!container) co_return Answer::nothing_to_do("it has stopped");
    Stopped entry{tracker_.wave(*container), request.id, unknown_start, container->name, ""};
    const auto details = co_await engine_.inspect(request.id);
    if (docker::has_stopped(details)) co_return Answer::nothing_to_do("it has stopped");
    // An engine can fail to describe a container that it can still stop.
    const bool out_of_time = request.stop_by && io::now().mono + request.grace >= *request.stop_by;
    if (!details && !(out_of_time && docker::is_error_reply(details.error()))) co_return details.error();
    if (details) {
      entry.started_at = details->started_at;
      request.grace = details->stop_timeout;
    }
    entry.socket = engine_.known_socket();
    // An earlier request may be under way, so its entry must stay whatever comes of this one.
    const bool first = !is_recorded(events.undo_record(), entry);
    if (first) co_await add_to_record(events, entry);

    const Duration fits = request.grace_at(io::now().mono);
    const docker::StopTimeout timeout{std::min(request.grace, fits), details && request.grace <= fits};
    const docker::Stopper::Spawn spawn = [&events](Task<> task) { events.spawn(std::move(task)); };
    const auto stopping = co_await stopper_.stop(spawn, request.id, timeout);
    if (stopping && *stopping) co_return Answer::done();

    const bool had_stopped = stopping || failed_as(stopping, Cause::absent);
    if (first && (had_stopped || failed_as(stopping, Cause::denied) || failed_with(stopping, io::connection_refused)))
      drop_from_record(events, entry);
    co_return had_stopped ? Answer::nothing_to_do("it has stopped") : Answer{stopping.error()};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    tracker_.clear();
    unrecorded_.clear();
    followed_record_ = false;
    if (events.undo_record().empty()) co_return Answer::nothing_to_do();
    const Answer answer = co_await starter_.advance(events);
    if (answer.is(core::Status::done)) {
      starter_.forget();
      stopper_.forget_all();
    }
    co_return answer;
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override { return preview(engine_); }

  /// A request would start an engine that waits behind its socket, so this makes none.
  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    const auto socket = co_await engine_.socket();
    if (!socket) co_return Summary{.problem = socket.error().message};
    co_return Summary{"the containers of the engine at " + socket->native()};
  }

 private:
  Task<> inspect(std::shared_ptr<io::AsyncEvent> ended) {
    co_await tracker_.inspect();
    ended->set();
  }

  void follow_record(const WorkloadEvents& events) {
    for (const Stopped& each : parse_record(events.undo_record())) tracker_.follow(each.id, each.name);
    followed_record_ = true;
  }

  Task<> add_to_record(WorkloadEvents& events, Stopped entry) {
    unrecorded_.push_back(std::move(entry));
    const Instant now = io::now().mono;
    if (next_record_ <= now) next_record_ = now + record_delay(tracker_.count());
    co_await io::sleep(next_record_ - now);
    if (!unrecorded_.empty()) events.set_undo_record(merge(events.undo_record(), std::exchange(unrecorded_, {})));
    co_await events.saved();
  }

  static void drop_from_record(WorkloadEvents& events, const Stopped& entry) {
    std::vector<Stopped> record = parse_record(events.undo_record());
    std::erase(record, entry);
    events.set_undo_record(to_record(record));
  }

  bool enabled_;
  docker::Engine engine_;
  docker::Stopper stopper_{engine_};
  Tracker tracker_{engine_, stopper_};
  Starter starter_{engine_, stopper_};
  std::vector<Stopped> unrecorded_;
  Instant next_record_ = Instant::min();  ///< when those are written
  bool followed_record_ = false;
};

}  // namespace

Task<Result<core::Preview>> preview(docker::Engine& engine) {
  docker::Stopper stopper{engine};
  Tracker tracker{engine, stopper};
  if (const auto listed = co_await tracker.list(); !listed) co_return listed.error();
  co_await io::race(tracker.inspect(), io::sleep(preview_inspection_wait));
  core::Preview found{.items = tracker.items()};
  for (const core::Problem& problem : tracker.take_problems())
    found.warnings.push_back(fmt::format("{}: {}", problem.name, problem.cause));
  if (const auto removed = tracker.auto_removed(); !removed.empty())
    found.warnings.push_back("a resume cannot bring back a container that has --rm: " + io::some_of(removed));
  co_return found;
}

std::unique_ptr<Workload> make_workload(io::HttpClient& http, const Settings& settings) {
  return std::make_unique<Containers>(http, settings);
}

}  // namespace lastcall::workload::containers
