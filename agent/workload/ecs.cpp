#include "lastcall/aws/ecs.hpp"

#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {
namespace {

namespace ecs = aws::ecs;

// The undo record is the status that the container instance had before.
constexpr const char* active = "ACTIVE";
constexpr const char* draining = "DRAINING";

constexpr Duration task_poll_interval = 500ms;

class Ecs final : public Workload {
 public:
  explicit Ecs(Host& host) : host_(host), config_(host.config.ecs) {}

  [[nodiscard]] core::Traits traits() const override { return {"ecs", core::Role::scheduler}; }

  [[nodiscard]] bool present() const override {
    if (config_.enabled != config::Enabled::automatic) return config_.enabled == config::Enabled::yes;
    return config_.endpoint_named || io::systemd::unit_installed("ecs.service");
  }

  Task<> discover() override {
    for (Duration pause = 250ms; config_.enabled != config::Enabled::no; pause = std::min<Duration>(pause * 2, 30s)) {
      if (present() && (co_await registration()).has_value()) co_return;
      co_await io::sleep(pause);
    }
  }

  Task<Result<>> prepare(Link& link, core::Brief brief) override {
    if (brief.reach != core::Reach::drain) {
      log::info("ecs: left ACTIVE, as ECS cannot refuse new tasks without also stopping running ones");
      co_return success;
    }
    if (set_in_ == brief.occasion.episode) co_return success;
    const auto self = co_await registration();
    if (!self) co_return link.record().empty() ? self.error() : self.error().as(Cause::transient);

    const bool first = link.record().empty();
    const bool hurried = brief.occasion.kind == core::Kind::spot;
    Result<std::string> before = first ? active : link.record();
    if (first && !hurried) before = co_await ecs::status(host_.api, *self);
    if (!before && !failed_as(before, Cause::denied)) co_return before.error();
    const bool was_draining = before && *before == draining;
    link.remember(was_draining ? draining : active);

    Result<> set;
    if (!was_draining || hurried) set = co_await set_status(*self, draining);
    if (first && failed_as(set, Cause::denied)) link.remember("");
    if (!set) co_return set;
    log::info("ecs: the container instance {} DRAINING in cluster {}", was_draining ? "was already" : "is",
              self->cluster);
    set_in_ = brief.occasion.episode;
    co_return success;
  }

  Task<Result<>> watch(Link& link) override {
    for (;;) {
      auto items = co_await survey();
      if (!items) co_return items.error();
      const bool idle = items->empty();
      link.list(std::move(*items));
      co_await io::sleep(idle ? 4 * task_poll_interval : task_poll_interval);
    }
  }

  /// DRAINING has done the asking, so this only ever forces.
  Task<Result<>> remove(Link& /*link*/, std::string id, core::Manner /*manner*/, Duration /*grace*/) override {
    const auto self = co_await registration();
    if (!self) co_return self.error().as(Cause::transient);
    co_return co_await ecs::stop_task(host_.api, self->cluster, id, "lastcall: the instance is about to go away");
  }

  Task<Result<>> undo(Link& link) override {
    set_in_.reset();
    if (link.record() != active) co_return success;
    registration_.reset();  // after a stop, the agent may have registered anew
    const auto self = co_await registration();
    if (!self) co_return self.error().as(Cause::transient);
    auto set = co_await set_status(*self, active);
    if (set) log::info("ecs: the container instance is ACTIVE again");
    co_return set;
  }

  Task<Readiness> ready(bool look_for_work) override {
    Readiness readiness;
    if (const auto self = co_await registration(); !self) readiness.awaited = {"ecs", self.error().message};
    if (look_for_work) {
      // The local agent does not say which tasks are daemons, so any task keeps the host.
      const auto tasks = co_await survey();
      readiness.has_work = tasks && !tasks->empty();
    }
    co_return readiness;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    const auto tasks = co_await ecs::local_tasks(host_.http, config_.agent_endpoint);
    if (!tasks) co_return unreachable(tasks.error());
    std::vector<core::Item> items;
    for (const ecs::LocalTask& task : *tasks) {
      items.push_back(
          {.id = task.arn,
           .name = fmt::format("task {}", io::after_last(task.arn, '/')),
           .grace = config_.stop_timeout,
           .forceable = true,
           .leaving = task.stopping,
           .blocker =
               task.stopping ? "" : fmt::format("{} is still running; ECS moves only a service's tasks", task.family)});
    }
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
  /// The agent's port opens only once it has registered. Before that has been seen, there is nothing to drain.
  [[nodiscard]] Failure unreachable(const Failure& failure) const {
    return failure.code == io::connection_refused && !ever_registered_ ? failure.as(Cause::absent) : failure;
  }

  Task<Result<ecs::Registration>> registration() {
    if (registration_) co_return *registration_;
    auto found = co_await ecs::registration(host_.http, config_.agent_endpoint);
    if (!found) co_return unreachable(found.error());
    registration_ = *found;
    ever_registered_ = true;
    co_return found;
  }

  Task<Result<>> set_status(ecs::Registration self, std::string status) {
    auto set = co_await ecs::set_status(host_.api, self, status);
    if (set.error().code == "MISSING" || set.error().code == "INACTIVE") registration_.reset();
    co_return set;
  }

  Host& host_;
  const config::Ecs& config_;
  std::optional<ecs::Registration> registration_;
  bool ever_registered_ = false;
  std::optional<std::string> set_in_;  ///< the episode in which this process has set DRAINING
};

}  // namespace

std::unique_ptr<Workload> make_ecs(Host& host) { return std::make_unique<Ecs>(host); }

}  // namespace lastcall::workload
