#include <set>

#include "lastcall/aws/ecs.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"
#include "lastcall/workload/ecs/ecs.hpp"
#include "lastcall/workload/ecs/local_stop.hpp"
#include "lastcall/workload/ecs/task_states.hpp"
#include "lastcall/workload/presence.hpp"

namespace lastcall::workload::ecs {
namespace {

// The undo record is the status that the container instance had before.
constexpr const char* active = "ACTIVE";
constexpr const char* draining = "DRAINING";

constexpr std::string_view reactivated = "another tool set the container instance to ACTIVE";

/// The local agent has no watch, so it is polled. With no task left, only a late arrival can change anything.
constexpr Duration task_poll_interval = 500ms;
constexpr Duration empty_poll_interval = 2s;

/// Tasks that stop at once are never described.
constexpr Duration describe_check_interval = 1s;

/// Each recheck is a call against a quota that the whole account shares.
constexpr Duration status_recheck_interval = 15s;

/// A stock role may not read the status, but a denial can also pass.
constexpr Duration denied_read_pause = 1min;
/// How long DRAINING waits for the local agent to confirm a registration that is already known.
constexpr Duration registration_timeout = 500ms;

/// On a host that is going away, how long DRAINING waits for the previous status, which only an undo needs.
constexpr Duration status_timeout = 5s;

bool ecs_installed() { return io::systemd::unit_installed("ecs.service"); }

void report_set_again(WorkloadEvents& events) {
  events.report({workload_name, fmt::format("{}; it is DRAINING again", reactivated), core::Effect::noted});
}

class Ecs final : public Workload {
 public:
  Ecs(Clients& clients, const config::Config& config)
      : http_(clients.http),
        api_(clients.api),
        settings_(config.section<Settings>()),
        presence_(clients.loop, settings_.enabled, config.origins.contains(endpoint_key), ecs_installed),
        local_stop_(http_, settings_, config.section<containers::Settings>().socket_path()) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name, .role = core::Role::scheduler, .recheck_interval = status_recheck_interval};
  }

  Task<YesNo> present() override { return presence_.check(); }

  Task<Answer> discover(WorkloadEvents& /*events*/) override {
    if (settings_.enabled == config::Enabled::no) co_return Answer::nothing_to_do();
    const YesNo installed = co_await present();
    if (installed != YesNo::yes) co_return Answer::not_yet("ecs.service is not installed");
    const auto self = co_await read_registration();
    co_return self ? Answer::done() : Answer::not_yet(self.error().message);
  }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) override {
    if (request.level != core::DrainLevel::drain) {
      if (!recheck) log::info("ecs: left ACTIVE, as ECS cannot refuse new tasks without also stopping running ones");
      co_return Answer::done();
    }
    // The local agent may have registered again since start-up.
    const Duration timeout = registration_ && !registration_stale_ ? registration_timeout : Duration::max();
    auto self = co_await io::within(timeout, read_registration());
    if (!self && registration_) self = *registration_;
    if (!self) co_return answer_without_agent(self.error(), request.may_have_work || !events.undo_record().empty());
    // A host that is going away sets DRAINING again, without checking whether an earlier notice's is still set.
    const bool already_set = recheck && drained_ == self->container_instance && (enforced_ || !request.enforce);
    if (already_set) co_return co_await check_draining(events, *self, request);
    co_return co_await set_draining(events, *self, request);
  }

  Task<Answer> watch(WorkloadEvents& events, bool may_have_work) override {
    Answer answer;
    co_await io::first_of(io::store(poll_tasks(events, may_have_work), answer), describe_tasks());
    co_return answer;
  }

  /// Setting DRAINING is how tasks are asked to stop, so this is only called to force one.
  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    co_return co_await local_stop_.force(events, request.id, stop_task(request.id));
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    drained_.clear();
    states_.clear();
    local_stop_.clear();
    tasks_seen_.clear();
    listed_ = task_landed_ = reverted_ = enforced_ = false;
    next_status_read_ = Instant::min();
    if (events.undo_record() != active) co_return Answer::nothing_to_do();
    const auto self = co_await read_registration();  // after a stop, the agent may have registered again
    if (!self) co_return self.error();
    const auto set = co_await aws::ecs::set_status(api_, *self, active);
    if (set) log::info("ecs: the container instance is ACTIVE again");
    co_return set;
  }

  Task<core::Readiness> ready(bool look_for_work) override {
    core::Readiness readiness;
    if (const auto self = co_await registration(); !self) readiness.awaited = {workload_name, self.error().message};
    readiness.registered = registration_.has_value();
    if (look_for_work) {
      // The local agent does not say which tasks are daemons, so any task counts as work.
      const auto tasks = co_await aws::ecs::local_tasks(http_, settings_.agent_endpoint);
      readiness.has_work = !tasks ? YesNo::unknown : tasks->empty() ? YesNo::no : YesNo::yes;
    }
    co_return readiness;
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    const auto tasks = co_await aws::ecs::local_tasks(http_, settings_.agent_endpoint);
    if (!tasks) co_return tasks.error();
    TaskStates states{api_};
    if (const auto self = co_await registration())
      co_await io::race(states.refresh(self->cluster, *tasks), io::sleep(status_timeout));
    const Duration signal_delay = co_await local_stop_.signal_delay();
    co_return core::Preview{"set the container instance to DRAINING, so that ECS moves the tasks of services",
                            states.items(*tasks, settings_.stop_timeout, signal_delay)};
  }

  Task<core::ClusterNames> cluster_names() override {
    const auto self = co_await registration();
    if (!self) co_return core::ClusterNames{};
    co_return core::ClusterNames{std::string{io::after_last(self->container_instance, '/')},
                                 std::string{io::after_last(self->cluster, '/')}};
  }

  Task<Summary> summarise(WorkloadEvents& /*events*/) override {
    if (!registration_) co_return Summary{.problem = "the ECS agent has not registered"};
    co_return Summary{fmt::format("the tasks of cluster {}", io::after_last(registration_->cluster, '/'))};
  }

 private:
  Task<Answer> poll_tasks(WorkloadEvents& events, bool may_have_work) {
    const Duration signal_delay = co_await local_stop_.signal_delay();
    for (;;) {
      auto tasks = co_await aws::ecs::local_tasks(http_, settings_.agent_endpoint);
      if (!tasks) co_return answer_without_agent(tasks.error(), may_have_work || !events.undo_record().empty());
      for (aws::ecs::LocalTask& task : *tasks) {
        if (tasks_seen_.insert(task.arn).second && listed_ && !drained_.empty()) task_landed_ = true;
        task.stopping |= local_stop_.is_stopping(task);
      }
      listed_ = true;
      local_stop_.set_tasks(*tasks);
      events.list(states_.items(*tasks, settings_.stop_timeout, signal_delay));
      const Duration pause = tasks->empty() ? empty_poll_interval : task_poll_interval;
      co_await io::sleep(pause);
    }
  }

  Task<> describe_tasks() {
    for (;;) {
      co_await io::sleep(describe_check_interval);
      if (registration_ && states_.due()) co_await states_.refresh(registration_->cluster, local_stop_.tasks());
    }
  }

  Task<Result<>> stop_task(std::string arn) {
    const auto self = co_await registration();
    if (!self) co_return self.error();
    co_return co_await aws::ecs::stop_task(api_, self->cluster, arn, "lastcall: the instance is about to go away");
  }

  /// The local agent opens its port only once it has registered. So on a new host, no answer means no task. On any
  /// other host, tasks keep running while the agent is down.
  [[nodiscard]] Answer answer_without_agent(const Failure& failure, bool may_have_work) const {
    const bool unregistered = failure.code == io::connection_refused || failure.cause == Cause::absent;
    const bool expected = may_have_work || registration_ || settings_.enabled == config::Enabled::yes;
    return unregistered && !expected ? Answer::nothing_to_do(failure.message) : Answer{failure};
  }

  Task<Result<aws::ecs::Registration>> read_registration() {
    auto found = co_await aws::ecs::registration(http_, settings_.agent_endpoint);
    if (found) {
      registration_ = *found;
      registration_stale_ = false;
    }
    co_return found;
  }

  /// Marks the registration stale if a failure's code, or a status, says that ECS does not know it.
  void mark_stale_if_unknown(std::string_view code_or_status) {
    registration_stale_ |= code_or_status == "MISSING" || code_or_status == "INACTIVE";
  }

  Task<Result<aws::ecs::Registration>> registration() {
    if (registration_) co_return *registration_;
    co_return co_await read_registration();
  }

  Task<Answer> set_draining(WorkloadEvents& events, aws::ecs::Registration self, core::PrepareRequest request) {
    // Unless the status is already recorded as ours to undo, read whether another tool has set it.
    const bool ours = events.undo_record() == active || (events.undo_record().empty() && request.urgent);
    Result<std::string> before = std::string{active};
    if (!ours) {
      const Duration timeout = request.enforce ? status_timeout : Duration::max();
      before = co_await io::within(timeout, aws::ecs::status(api_, self));
    }
    mark_stale_if_unknown(before ? *before : before.error().code);
    if (!before && !failed_as(before, Cause::denied) && !request.enforce) co_return before.error();

    // An earlier boot's record can arrive during that read, so look at it again.
    const bool first = events.undo_record().empty();
    const bool was_draining = before && *before == draining;
    if (first || (before && !was_draining)) events.set_undo_record(was_draining ? draining : active);
    co_await events.saved();
    Result<> set = success;
    if (!was_draining) set = co_await aws::ecs::set_status(api_, self, draining);
    if (first && failed_as(set, Cause::denied)) events.set_undo_record("");
    if (!set) {
      mark_stale_if_unknown(set.error().code);
      co_return set;
    }
    if (std::exchange(reverted_, false)) report_set_again(events);
    enforced_ = request.enforce;
    log::info("ecs: the container instance {} DRAINING in cluster {}", was_draining ? "was already" : "is",
              self.cluster);
    drained_ = self.container_instance;
    checked_ = io::now().mono;
    co_return Answer::done();
  }

  Task<Answer> check_draining(WorkloadEvents& events, aws::ecs::Registration self, core::PrepareRequest request) {
    const bool landed = std::exchange(task_landed_, false);
    if (!landed && !reverted_ && io::now().mono < checked_ + status_recheck_interval / 2) co_return Answer::done();
    checked_ = io::now().mono;
    bool denied = checked_ < next_status_read_;
    if (!denied) {
      const auto status = co_await aws::ecs::status(api_, self);
      denied = failed_as(status, Cause::denied);
      if (denied) next_status_read_ = checked_ + denied_read_pause;
      mark_stale_if_unknown(status ? *status : status.error().code);
      if (!status && !denied) {
        task_landed_ |= landed;
        co_return status.error();
      }
      if (status) reverted_ = *status == active;
    }
    // A stock role cannot read the status. A new task is then the only sign of a revert, and setting DRAINING again is
    // harmless.
    const bool suspected = denied && landed && request.enforce;
    if (!reverted_ && !suspected) co_return Answer::done();

    if (!request.enforce) co_return Answer::not_yet(fmt::format("{}, so new tasks can land", reactivated));
    if (reverted_) events.set_undo_record(active);  // the next DRAINING is ours, whoever set the first
    co_await events.saved();
    if (const auto set = co_await aws::ecs::set_status(api_, self, draining); !set) {
      task_landed_ |= landed;
      mark_stale_if_unknown(set.error().code);
      co_return Answer::not_yet(fmt::format("{}: {}", reactivated, set.error().message));
    }
    if (std::exchange(reverted_, false)) report_set_again(events);
    co_return Answer::done();
  }

  io::HttpClient& http_;
  aws::Api& api_;
  Settings settings_;
  Presence presence_;
  LocalStop local_stop_;
  TaskStates states_{api_};
  std::optional<aws::ecs::Registration> registration_;  ///< the latest from the local agent
  bool registration_stale_ = false;  ///< ECS does not know that registration, so a newer one is worth waiting for

  // The state of the current drain.
  std::string drained_;  ///< the container instance that this process has set or seen DRAINING
  Instant checked_;
  bool enforced_ = false;  ///< it was set for a host that is going away
  bool reverted_ = false;
  Instant next_status_read_ = Instant::min();  ///< in the future after a denial
  std::set<std::string> tasks_seen_;
  bool listed_ = false;
  bool task_landed_ = false;  ///< since the status was last checked
};

}  // namespace

std::unique_ptr<Workload> make_workload(Clients& clients, const config::Config& config) {
  return std::make_unique<Ecs>(clients, config);
}

}  // namespace lastcall::workload::ecs
