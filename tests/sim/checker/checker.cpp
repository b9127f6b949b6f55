#include "checker/checker.hpp"

#include "lastcall/workload/kubernetes/kubernetes.hpp"

namespace lastcall::sim {
namespace {

/// A step can wait for the state file, the status file and a setting on disk, and take several turns of polling.
constexpr Duration step_time = 10s;
/// A step makes several calls in a row, and may first have to wait for an earlier step's.
constexpr int calls_in_a_row = 8;

}  // namespace

Checker::Checker(World& world)
    : notices(world),
      world_(world),
      settings_(world.config().core),
      force_pods_(world.config().section<workload::kubernetes::Settings>().force),
      eviction_delay_(world.config().section<workload::kubernetes::Settings>().eviction_delay) {
  world.timeline.on_change = [this](const Change& change) { check_change(change); };
  world.host.on_agent_exit = [this] { on_agent_exit(); };
  world.host.disk.on_write = [this](const std::string& path, const Disk::Job& job) {
    if (path == status_path) check_status(job);
  };
  world.metadata.on_request = [this](const Call& call) {
    if (call.path == Metadata::spot_path) spot_poll_ = now();
  };
  world.metadata.on_reply = [this](const Call& call, const io::Response& reply) {
    notices.on_metadata_reply(call, reply);
  };
  world.group.on_reply = [this](const Call& call, const io::Response& reply) {
    if (reply.ok() && call.parameter("Action") == "DescribeLifecycleHooks") notices.on_hooks_described();
    if (reply.body.find("Throttling") != std::string::npos) throttled_ = now();
  };
  world.kube.on_reply = [this](const Call& call, const io::Response& reply) {
    if (reply.ok() && call.path.starts_with("/api/v1/nodes")) node_first_seen_ = std::min(node_first_seen_, now());
  };
  world.ecs_agent.on_reply = [this](const Call& call, const io::Response& reply) {
    if (reply.ok() && call.path == "/v1/metadata") ecs_first_seen_ = std::min(ecs_first_seen_, now());
  };
  world.nomad.on_reply = [this](const Call& call, const io::Response& reply) {
    if (reply.ok() && call.path.starts_with("/v1/node")) nomad_first_seen_ = std::min(nomad_first_seen_, now());
  };
  world.group.on_timeout = [this](const GroupHook& hook) { check_hook_timeout(hook); };
  for (Server* server :
       std::array<Server*, 6>{&world.kube, &world.ecs, &world.elb, &world.group, &world.nomad, &world.docker})
    server->on_request = [this, server](const Call& call) { check_call(*server, call); };
}

void Checker::check() {
  observe();
  const std::set<Mark> others = marks(false);
  std::erase_if(theirs_, [&](const Mark& mark) { return !others.contains(mark); });
  if (world_.host.agent_since() == never) return;
  check_pace();
  if (const RequiredDrain drain = notices.required(); drain.since != never) {
    check_marks_are_set(drain);
    if (drain.level == core::DrainLevel::drain) check_work_is_told(drain);
  }
  check_hooks_end();
  check_undo();
}

void Checker::observe_work() {
  for (const ScriptRun& run : world_.host.scripts.runs) {
    if (!run.exit || run.began > now() - 1s) script_running_[run.script.stage] = work_here_ = now();
  }
  for (const TargetGroup& group : world_.elb.groups) {
    if (group.attached && now() < group.unused_from) traffic_ = work_here_ = now();
  }
  for (const Pod& pod : world_.kube.pods) {
    if ((must_leave(pod) && !pod.gone) || pod.detaches_in) work_here_ = now();
  }
  if (!std::ranges::all_of(world_.ecs.tasks, &Work::gone)) work_here_ = now();
  if (!std::ranges::all_of(world_.nomad.allocations, &Work::gone)) work_here_ = now();
  for (const Container& container : world_.docker.containers) {
    if (!container.ignored && !container.gone) work_here_ = now();
    if (container.stopping() && !container.gone) container_stopping_ = now();
  }
  if (world_.host.jobs.any_hold()) work_here_ = now();
  for (const Unit& unit : world_.systemd.units) {
    if (is_configured(unit) && !unit.gone) work_here_ = now();
  }
}

void Checker::observe() {
  notices.update();
  observe_work();
  if (!world_.systemd.shutdown.empty() || notices.find(core::NoticeKind::shutdown)) shutting_down_ = now();
  if (std::exchange(target_, world_.metadata.target) != world_.metadata.target)
    not_in_service_ = target_changed_ = now();
  if (world_.group.state && world_.group.state != target_) not_in_service_ = now();
  has_served_ |= !world_.group.state || world_.group.state == "InService";
  if (world_.kube.node.ready) ready_ = now();
  if (world_.kube.watch_fault() != WatchFault::none) watch_broken_ = now();
  for (const Server* server : std::array<const Server*, 3>{&world_.kube, &world_.ecs, &world_.docker})
    slowest_[server] = std::max(slowest_[server], server->latency());
  if (notices.saved(long_ago)) unsaved_.clear();
}

void Checker::on_agent_exit() {
  if (!unsaved_.empty() || world_.host.disk.stalled_until(Volume::state) + 1s > now()) state_lost_ = now();
  orphaned_.merge(unsaved_);
  unsaved_.clear();
  node_first_seen_ = ecs_first_seen_ = nomad_first_seen_ = never;
  pod_lists_.clear();
  notices.on_agent_exit();
}

Duration Checker::due(Duration from, std::initializer_list<const Server*> servers, Duration max_backoff) const {
  // A step that needs a kubeconfig fails while the root volume is stalled, and backs off.
  const Duration disk = world_.host.disk.stalled_until(Volume::root) + max_backoff;
  Duration start = std::max({from, world_.host.agent_since(), disk});
  Duration length = step_time;
  for (const Server* server : servers) {
    start = std::max(start, server->recovered(max_backoff));
    length += calls_in_a_row * server->latency();
  }
  return start + length;
}

/// The agent touches a Node only once it knows that it is this instance's.
Duration Checker::kube_due(Duration from, Duration max_backoff) const {
  const Duration identified = notices.first_reply(Metadata::identity_path);
  // Until then each step fails, and backs off.
  const Duration backoff = std::clamp(identified - world_.host.agent_since(), Duration{}, max_backoff);
  return due(std::max(from, identified + backoff), {&world_.kube}, max_backoff);
}

Duration Checker::aws_due(Duration from, std::initializer_list<const Server*> servers, Duration max_backoff) const {
  const Metadata& metadata = world_.metadata;
  const bool has_credentials = notices.first_reply(Metadata::credentials_path) < world_.host.agent_since() + 1s &&
                               notices.first_reply(Metadata::credentials_path) >= world_.host.agent_since();
  if (!has_credentials) from = due(from, {&metadata}, max_backoff) - step_time;
  return due(from, servers, max_backoff);
}

Duration Checker::recheck_time(Duration usual) const {
  return std::max(usual, (now() - std::min(now(), notices.episode_began)) / 20);
}

Duration Checker::seen_by(const Pod& pod) const {
  const Duration relist = watch_broken_ + recheck_time(10s) + 1s > pod.arrived ? recheck_time(10s) : 0s;
  return kube_due(pod.arrived + relist, recheck_time(15s));
}

/// The replacement of a pinned pod is left alone, or its eviction would never end.
bool Checker::must_leave(const Pod& pod) { return !pod.daemon && (!pod.pinned || pod.arrived == long_ago); }

bool Checker::is_configured(const Unit& unit) { return unit.name.starts_with("app"); }

std::string Checker::work_left(Duration time, bool excuse_failing_servers) const {
  // Work that came after the agent's last good look at a failing server cannot be known.
  const auto known = [&](const Work& work, const Server& server, Duration seen) {
    if (work.gone) return false;
    if (excuse_failing_servers) return seen < time;
    return work.arrived == long_ago || (seen < time && server.recovered() < time);
  };
  for (const Pod& pod : world_.kube.pods) {
    if (excuse_failing_servers && pod.stuck) continue;
    if (must_leave(pod) && known(pod, world_.kube, seen_by(pod))) return "pod " + pod.name;
  }
  // On a new host, an ECS agent that has never answered has not registered, and so has no tasks.
  for (const EcsTask& task : world_.ecs.tasks) {
    if ((has_served_ || ecs_first_seen_ != never) &&
        known(task, world_.ecs_agent, due(task.arrived, {&world_.ecs_agent}, recheck_time(15s))))
      return "task " + task.name;
  }
  for (const Allocation& allocation : world_.nomad.allocations) {
    if (known(allocation, world_.nomad, due(allocation.arrived, {&world_.nomad}, recheck_time(15s))))
      return "allocation " + allocation.name;
  }
  for (const Container& container : world_.docker.containers) {
    if (!container.ignored &&
        known(container, world_.docker, due(container.arrived, {&world_.docker}, recheck_time(15s))))
      return "container " + container.name;
  }
  for (const Unit& unit : world_.systemd.units) {
    if (is_configured(unit) && known(unit, world_.systemd, due(unit.arrived, {&world_.systemd}, recheck_time(15s))))
      return "unit " + unit.name;
  }
  // A job that starts is waited for, however late it came. That needs the status file, and does not delay a shutdown.
  const Duration told = world_.host.disk.stalled_until(Volume::run);
  for (const HeldJob& job : world_.host.jobs.all) {
    const bool excused = job.arrived <= told + 1s && told > notices.episode_began - 5s;
    if (!job.gone && job.arrived < time && !excused && !(excuse_failing_servers && shutting_down_ > job.arrived))
      return job.name;
  }
  return "";
}

bool Checker::out_of_time(Duration since, Duration time) const {
  return std::ranges::any_of(notices.windows, [&](const GivenWindow& window) {
    return window.applies_until >= since && time + 2s >= window.end - settings_.reserve;
  });
}

}  // namespace lastcall::sim
