#include "lastcall/aws/ecs.hpp"

#include <set>

#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/presence.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {
namespace {

namespace ecs = aws::ecs;

// The undo record is the status that the container instance had before.
constexpr const char* active = "ACTIVE";
constexpr const char* draining = "DRAINING";

constexpr std::string_view reactivated = "another tool set the container instance to ACTIVE";

constexpr Duration task_poll_interval = 500ms;

/// Each recheck is a call against a quota that the whole account shares.
constexpr Duration status_recheck_interval = 15s;

/// How long DRAINING waits for the local agent to confirm a registration that is already known.
constexpr Duration registration_timeout = 500ms;

/// How long it waits for the earlier status, which only an undo needs, on a host that is going away.
constexpr Duration status_timeout = 5s;

core::Item task_item(const ecs::LocalTask& task, Duration grace) {
  return {.id = task.arn,
          .name = fmt::format("task {}", io::after_last(task.arn, '/')),
          .grace = grace,
          .forceable = true,
          .leaving = task.stopping,
          .blocker = task.stopping ? "" : task.family + " is still running; ECS moves only a service's tasks"};
}

void note_set_again(WorkloadEvents& events) {
  events.note({"ecs", fmt::format("{}; it is DRAINING again", reactivated), core::Effect::noted});
}

class Ecs final : public Workload {
 public:
  explicit Ecs(Host& host)
      : host_(host), config_(host.config.ecs), presence_(host.loop, config_.enabled, config_.endpoint_named, [] {
          return io::systemd::unit_installed("ecs.service");
        }) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = "ecs", .role = core::Role::scheduler, .recheck_interval = status_recheck_interval};
  }

  Task<YesNo> present() override { return presence_.check(); }

  Task<Answer> discover() override {
    if (config_.enabled == config::Enabled::no) co_return Answer::nothing_to_do();
    const YesNo installed = co_await present();
    if (installed != YesNo::yes) co_return Answer::not_yet("ecs.service is not installed");
    const auto self = co_await read_registration();
    co_return self ? Answer::done() : Answer::not_yet(self.error().message);
  }

  Task<Answer> prepare(WorkloadEvents& events, core::PrepareRequest request, bool recheck) override {
    if (request.reach != core::Reach::drain) {
      if (!recheck) log::info("ecs: left ACTIVE, as ECS cannot refuse new tasks without also stopping running ones");
      co_return Answer::done();
    }
    // The local agent may have registered anew since start-up.
    const Duration patience = registration_ && !disowned_ ? registration_timeout : 1min;
    auto self = co_await io::within(patience, read_registration());
    if (!self && registration_) self = *registration_;
    if (!self) co_return no_agent(self.error(), request.may_have_work || !events.record().empty());
    // A host that is going away does not wait to learn whether the DRAINING of an earlier notice still stands.
    const bool settled = recheck && drained_ == self->container_instance && (enforced_ || !request.enforce);
    if (settled) co_return co_await check_draining(events, *self, request);
    co_return co_await set_draining(events, *self, request);
  }

  Task<Answer> watch(WorkloadEvents& events, bool may_have_work) override {
    for (;;) {
      const auto tasks = co_await ecs::local_tasks(host_.http, config_.agent_endpoint);
      if (!tasks) co_return no_agent(tasks.error(), may_have_work || !events.record().empty());
      std::vector<core::Item> items;
      for (const ecs::LocalTask& task : *tasks) {
        items.push_back(task_item(task, config_.stop_timeout));
        if (tasks_seen_.insert(task.arn).second && listed_ && !drained_.empty()) task_landed_ = true;
      }
      listed_ = true;
      events.list(std::move(items));
      co_await io::sleep(tasks->empty() ? 4 * task_poll_interval : task_poll_interval);
    }
  }

  /// DRAINING has done the asking, so this only ever forces.
  Task<Answer> remove(WorkloadEvents& /*events*/, core::RemoveRequest request) override {
    const auto self = co_await registration();
    if (!self) co_return self.error();
    co_return co_await ecs::stop_task(host_.api, self->cluster, request.id,
                                      "lastcall: the instance is about to go away");
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    drained_.clear();
    tasks_seen_.clear();
    listed_ = task_landed_ = reverted_ = enforced_ = false;
    may_read_status_ = true;
    if (events.record() != active) co_return Answer::nothing_to_do();
    const auto self = co_await read_registration();  // after a stop, the agent may have registered anew
    if (!self) co_return self.error();
    const auto set = co_await ecs::set_status(host_.api, *self, active);
    if (set) log::info("ecs: the container instance is ACTIVE again");
    co_return set;
  }

  Task<core::Readiness> ready(bool look_for_work) override {
    core::Readiness readiness;
    if (const auto self = co_await registration(); !self) readiness.awaited = {"ecs", self.error().message};
    readiness.registered = registration_.has_value();
    if (look_for_work) {
      // The local agent does not say which tasks are daemons, so any task keeps the host.
      const auto tasks = co_await ecs::local_tasks(host_.http, config_.agent_endpoint);
      readiness.has_work = !tasks ? YesNo::unknown : tasks->empty() ? YesNo::no : YesNo::yes;
    }
    co_return readiness;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    const auto tasks = co_await ecs::local_tasks(host_.http, config_.agent_endpoint);
    if (!tasks) co_return tasks.error();
    std::vector<core::Item> items;
    for (const ecs::LocalTask& task : *tasks) items.push_back(task_item(task, config_.stop_timeout));
    co_return items;
  }

  Task<Findings> examine() override {
    const auto self = co_await registration();
    if (!self)
      co_return Findings(
          1, {"ecs", Grade::fail, self.error().message + "; no task would be drained", "systemctl status ecs"});
    // Nothing has these ids, so the calls change nothing.
    const std::string nothing(32, '0');
    const ecs::Registration nobody{self->cluster, nothing};
    Result<std::string> read;
    Result<> update;
    Result<> stop;
    co_await io::all(io::store(ecs::status(host_.api, *self), read),
                     io::store(ecs::set_status(host_.api, nobody, draining), update),
                     io::store(ecs::stop_task(host_.api, self->cluster, nothing, "lastcall doctor"), stop));
    co_return Findings{
        {"ecs", Grade::ok, "registered in cluster " + self->cluster},
        permission_finding("ecs:UpdateContainerInstancesState", update, Grade::fail,
                           "ECS will not move tasks off this host"),
        permission_finding("ecs:StopTask", stop, Grade::warn, "a task that ECS does not move dies with no SIGTERM"),
        permission_finding("ecs:DescribeContainerInstances", without_value(read), Grade::warn,
                           "a resume sets ACTIVE even where someone else had set DRAINING")};
  }

 private:
  /// The local agent's port opens only once it has registered, so on a new host its silence means no task. On any
  /// other, tasks outlive an agent that is down.
  [[nodiscard]] Answer no_agent(const Failure& failure, bool may_have_work) const {
    const bool unregistered = failure.code == io::connection_refused || failure.cause == Cause::absent;
    const bool expected = may_have_work || registration_ || config_.enabled == config::Enabled::yes;
    return unregistered && !expected ? Answer::nothing_to_do(failure.message) : Answer{failure};
  }

  Task<Result<ecs::Registration>> read_registration() {
    auto found = co_await ecs::registration(host_.http, config_.agent_endpoint);
    if (found) {
      registration_ = *found;
      disowned_ = false;
    }
    co_return found;
  }

  /// `word` is a failure's code, or a status.
  void doubt_registration(std::string_view word) { disowned_ |= word == "MISSING" || word == "INACTIVE"; }

  Task<Result<ecs::Registration>> registration() {
    if (registration_) co_return *registration_;
    co_return co_await read_registration();
  }

  Task<Answer> set_draining(WorkloadEvents& events, ecs::Registration self, core::PrepareRequest request) {
    const bool first = events.record().empty();
    Result<std::string> before = first ? active : events.record();
    if (first && !request.urgent)
      before = co_await io::within(request.enforce ? status_timeout : 2min, ecs::status(host_.api, self));
    doubt_registration(before ? *before : before.error().code);
    if (!before && !failed_as(before, Cause::denied) && !request.enforce) co_return before.error();
    const bool was_draining = before && *before == draining;
    events.set_record(was_draining ? draining : active);
    co_await events.saved();

    // Only a status that has just been read shows that there is nothing to set.
    Result<> set = success;
    if (!was_draining || !first) set = co_await ecs::set_status(host_.api, self, draining);
    if (first && failed_as(set, Cause::denied)) events.set_record("");
    doubt_registration(set.error().code);
    if (!set) co_return set;
    if (std::exchange(reverted_, false)) note_set_again(events);
    enforced_ = request.enforce;
    log::info("ecs: the container instance {} DRAINING in cluster {}", was_draining ? "was already" : "is",
              self.cluster);
    drained_ = self.container_instance;
    checked_ = io::now().mono;
    co_return Answer::done();
  }

  Task<Answer> check_draining(WorkloadEvents& events, ecs::Registration self, core::PrepareRequest request) {
    const bool landed = std::exchange(task_landed_, false);
    if (!landed && !reverted_ && io::now().mono < checked_ + status_recheck_interval / 2) co_return Answer::done();
    checked_ = io::now().mono;
    if (may_read_status_) {
      const auto status = co_await ecs::status(host_.api, self);
      may_read_status_ = !failed_as(status, Cause::denied);
      doubt_registration(status ? *status : status.error().code);
      if (!status && may_read_status_) {
        task_landed_ |= landed;
        co_return status.error();
      }
      if (status) reverted_ = *status == active;
    }
    // A stock role cannot read the status. A task that lands is then the only sign, and setting it again is harmless.
    const bool suspected = !may_read_status_ && landed && request.enforce;
    if (!reverted_ && !suspected) co_return Answer::done();

    if (!request.enforce) co_return Answer::not_yet(fmt::format("{}, so new tasks can land", reactivated));
    if (const auto set = co_await ecs::set_status(host_.api, self, draining); !set) {
      task_landed_ |= landed;
      doubt_registration(set.error().code);
      co_return Answer::not_yet(fmt::format("{}: {}", reactivated, set.error().message));
    }
    if (std::exchange(reverted_, false)) note_set_again(events);
    co_return Answer::done();
  }

  Host& host_;
  const config::Ecs& config_;
  Presence presence_;
  std::optional<ecs::Registration> registration_;  ///< the latest that the local agent gave
  bool disowned_ = false;                          ///< ECS does not know it, so a newer one is worth waiting for

  // In this drain.
  std::string drained_;  ///< the container instance that this process has set or seen DRAINING
  Instant checked_;
  bool enforced_ = false;  ///< that was for a host that is going away
  bool reverted_ = false;
  bool may_read_status_ = true;
  std::set<std::string> tasks_seen_;
  bool listed_ = false;
  bool task_landed_ = false;  ///< since the status was last checked
};

}  // namespace

std::unique_ptr<Workload> make_ecs(Host& host) { return std::make_unique<Ecs>(host); }

}  // namespace lastcall::workload
