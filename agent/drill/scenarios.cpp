#include "lastcall/drill/scenarios.hpp"

#include <sys/file.h>

#include "lastcall/daemon/status_file.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/locks.hpp"
#include "lastcall/io/log.hpp"

namespace lastcall::drill {
namespace {

using core::Phase;

WallTime end_of(Duration window) { return std::chrono::round<std::chrono::seconds>(io::now().wall + window); }

void interrupt(const Target& target) { target.cloud.interrupt(end_of(target.window)); }
void scale_in(const Target& target) { target.cloud.scale_in(); }
void recommend(const Target& target) { target.cloud.recommend_rebalance(io::now().wall); }
void schedule_reboot(const Target& target) { target.cloud.schedule_reboot(end_of(target.window)); }
void power_off(const Target& target) { target.agent.feed(core::event::ShutdownBegan{"poweroff", target.window}); }

/// The protocol, as an application follows it.
Result<io::Fd> take_job(const config::Config& config) {
  auto hold = io::open_lock_file(config.hold_file());
  if (hold && flock(hold->get(), LOCK_SH) != 0) return io::system_failure("flock");
  const auto status = daemon::read_status_file(config);
  if (!status) return status.error();
  if (!json::flag(*status, "/accepting_work")) return fail(Cause::blocked, "accepting_work is false");
  return hold;
}

void start_job(const Target& target) {
  auto hold = take_job(target.config);
  log::info("worker: {}", hold ? "has a hold, and starts its job" : "takes no job: " + hold.error().message);
  if (hold) target.hold = std::move(*hold);
}

void end_job(const Target& target) { target.hold = {}; }

FakeItem pod(const std::string& name, Duration takes, std::string refusal = "") {
  return {
      {.id = name, .name = "pod " + name, .grace = 2s, .askable = true, .forceable = true}, takes, std::move(refusal)};
}

FakeItem container(const std::string& name, Duration takes, int wave) {
  return {{.id = name, .name = "container " + name, .grace = 2s, .wave = wave, .askable = true}, takes};
}

/// Its scheduler moves it as soon as the host is draining, unless it has a `refusal`.
FakeItem scheduled(const std::string& name, Duration takes, const std::string& refusal = "") {
  return {{.id = name, .name = name, .grace = 2s, .forceable = true, .blocker = refusal}, takes, refusal};
}

FakeScheduler kubernetes(std::vector<FakeItem> pods, Duration ready_after = {}) {
  return {"kubernetes", "the Node is cordoned", std::move(pods), ready_after};
}

}  // namespace

const std::vector<Scenario>& scenarios() {
  const Step spot_notice{300ms, "EC2 wants this Spot instance back", interrupt};
  // Scale-ins and recommendations are polled every 2 s, so their steps come just before a poll.
  static const std::vector<Scenario> all{
      {"spot", "a Spot interruption runs the hooks against its deadline", 8s, {spot_notice}, Phase::drained},
      {"scale-in",
       "a scale-in is held by heartbeats until the hooks are done",
       7s,
       {{1700ms, "the group scales in, and picks this instance", scale_in}},
       Phase::released},
      {"kubernetes",
       "pods are evicted, and one that a budget blocks is stopped in time",
       8s,
       {spot_notice},
       Phase::drained,
       kubernetes({pod("shop/web-1", 600ms), pod("shop/web-2", 1100ms),
                   pod("shop/db-0", 1s, "The disruption budget db needs 1 healthy pods and has 1 currently")})},
      {"ecs",
       "ECS moves a service's tasks, and a standalone task is stopped in time",
       8s,
       {spot_notice},
       Phase::drained,
       FakeScheduler{"ecs",
                     "the container instance is DRAINING",
                     {scheduled("task web-1", 1200ms), scheduled("task web-2", 1800ms),
                      scheduled("task nightly-report", 1s, "ECS does not move a standalone task")}}},
      {"nomad",
       "Nomad moves a service, and a batch job runs on until it must be stopped",
       8s,
       {spot_notice},
       Phase::drained,
       FakeScheduler{
           "nomad",
           "the node is draining",
           {scheduled("allocation shop.web[0]", 1200ms),
            scheduled("allocation render.frames[3]", 1s, "Nomad lets a batch job run until the drain's deadline")}}},
      {"docker",
       "containers are stopped in the reverse of Compose's depends_on",
       8s,
       {spot_notice},
       Phase::drained,
       FakeScheduler{.name = "docker",
                     .items = {container("shop-web-1", 800ms, 0), container("shop-worker-1", 1200ms, 0),
                               container("shop-db-1", 600ms, 1)},
                     .role = core::Role::local}},
      {"rebalance",
       "a recommendation only warns; the scale-in that follows drains",
       5s,
       {{1700ms, "EC2 recommends a rebalance; the group launches a replacement", recommend},
        {3700ms, "the replacement is ready, so the group ends this instance", scale_in}},
       Phase::released,
       kubernetes({pod("shop/web-1", 600ms), pod("shop/web-2", 1100ms)})},
      {.name = "hold",
       .summary = "a scale-in waits for the job that a worker holds",
       .window = 7s,
       .steps = {{500ms, "a job arrives", start_job},
                 {1700ms, "the group scales in, and picks this instance", scale_in},
                 {3000ms, "another job arrives", start_job},
                 {4500ms, "the first job ends, and its hold with it", end_job}},
       .ends_in = Phase::released,
       .holds = true},
      // Scheduled events are polled once a minute, so this one is there from the start.
      {"maintenance",
       "a scheduled reboot warns, and the host drains politely ahead of it",
       8s,
       {{0ms, "EC2 has scheduled a reboot of this instance", schedule_reboot}},
       Phase::drained,
       kubernetes({pod("shop/web-1", 600ms), pod("shop/web-2", 1100ms)})},
      {"shutdown",
       "a power-off with no notice is delayed while the hooks run",
       8s,
       {{300ms, "the instance is stopped from the console, and begins to power off", power_off}},
       Phase::drained},
      {"launch",
       "a new instance enters service only once it can take work",
       8s,
       {},
       Phase::watching,
       kubernetes({}, 1500ms),
       true},
  };
  return all;
}

}  // namespace lastcall::drill
