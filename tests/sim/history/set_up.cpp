// The host that a history begins with.
#include "history/history.hpp"

namespace lastcall::sim {

using core::Stage;
using core::Transition;

void History::add_pod() {
  Kubernetes& kube = world_.kube;
  Pod& pod = kube.add(fmt::format("pod-{}", kube.pods.size()), timeline_.one_of<Duration>({5s, 30s, 30s, 60s, 300s}));
  pod.stops_in = timeline_.one_of<Duration>({100ms, 3s, 20s, 90s});
  switch (timeline_.pick(0, 19)) {
    case 0:
    case 1:
    case 2:
    case 3:
      pod.blocked = true;
      break;
    case 4:
      pod.critical = true;
      break;
    case 5:
      pod.daemon = true;
      break;
    case 6:
      pod.let_finish = true;
      break;
    case 7:
      pod.pinned = true;
      pod.owner = pod.name + "-set";
      break;
    case 8:
      pod.ignores_eviction = true;
      break;
    case 9:
      pod.stuck = true;
      break;
    case 10:
      pod.detaches_in = timeline_.between(1s, 90s);
      break;
    default:
      break;
  }
}

void History::add_task() {
  EcsTask& task = world_.ecs.add(fmt::format("task-{}", world_.ecs.tasks.size()));
  task.stops_in = timeline_.one_of<Duration>({100ms, 5s, 30s});
  task.moves_in = timeline_.one_of<Duration>({1s, 20s, never});
  task.deregistration_delay = timeline_.one_of<Duration>({0s, 0s, 10s, 300s});
  task.daemon = timeline_.chance(20);
}

void History::add_allocation() {
  Allocation& allocation = world_.nomad.add(fmt::format("job-{}", world_.nomad.allocations.size()),
                                            timeline_.one_of({"service", "service", "batch", "system"}));
  allocation.grace = timeline_.one_of<Duration>({5s, 30s});
  allocation.stops_in = timeline_.one_of<Duration>({100ms, 3s, never});
  allocation.moves_in = timeline_.one_of<Duration>({1s, 20s, never});
}

void History::add_container() {
  Docker& docker = world_.docker;
  Container& container = docker.add(fmt::format("box{}", docker.containers.size()));
  container.grace = timeline_.one_of<Duration>({10s, 10s, 60s});
  container.stops_in = timeline_.one_of<Duration>({100ms, 3s, never});
  container.auto_remove = timeline_.chance(15);
  container.ignored = timeline_.chance(15);
  container.let_finish = timeline_.chance(10);
  if (docker.containers.size() > 1 && timeline_.chance(40)) container.depends_on = docker.containers.front().name;
}

void History::choose_settings() {
  const auto maybe = [this](int percent, std::string_view line) {
    if (timeline_.chance(percent)) world_.configure(line);
  };
  // Short timeouts keep a history short. So does polling less often.
  world_.configure("hooks.timeout = '90s'\nlaunch.timeout = '3m'\nrebalance.expire = '2m'");
  world_.configure(fmt::format("scale_in.timeout = '{}'", timeline_.one_of({"90s", "4m"})));
  world_.configure(fmt::format("rebalance.action = '{}'", timeline_.one_of({"notify", "cordon", "drain"})));
  world_.configure(fmt::format("rebalance.min_age = '{}'", timeline_.one_of({"0s", "1m"})));
  maybe(80, "spot.interval = '2s'");
  maybe(50, "maintenance.lead = '2m'");
  maybe(30, "shutdown.action = 'drain'");
  maybe(20, "autoscaling.on_failure = 'abandon'");
  maybe(20, "launch.on_timeout = 'continue'");
  maybe(10, "kubernetes.force = false");
  maybe(20, "kubernetes.taint = true");
  maybe(10, "kubernetes.eviction_delay = '20s'");
}

void History::choose_scripts() {
  for (const Stage stage : all_of<Stage>()) {
    if (!timeline_.chance(40)) continue;
    Script& script = world_.host.scripts.add(stage, "script", timeline_.one_of<Duration>({50ms, 50ms, 2s, 20s, never}));
    script.fails = timeline_.chance(10);
    script.ignores_sigterm = timeline_.chance(20);
    if (timeline_.chance(20)) {
      world_.configure(fmt::format("hook.{0}-beside = {{stage = '{0}', parallel = true, timeout = '30s'}}", stage));
      world_.host.scripts.add(stage, fmt::format("{}-beside", stage), timeline_.one_of<Duration>({2s, 20s, never}));
    }
  }
}

void History::choose_group() {
  AutoScaling& group = world_.group;
  if (timeline_.chance(15)) {
    group.state.reset();
    world_.metadata.target.reset();
    return;
  }
  const auto timeout = [this] { return timeline_.one_of<Duration>({30s, 60s, 5min}); };
  if (timeline_.chance(85)) group.hooks.push_back({"lastcall-terminate", Transition::terminating, timeout()});
  if (timeline_.chance(20)) group.hooks.push_back({"backup", Transition::terminating, 30s});
  if (timeline_.chance(50)) group.hooks.push_back({"lastcall-launch", Transition::launching, timeout()});
  for (int count = timeline_.one_of({0, 0, 1, 2}); count > 0; --count) {
    world_.elb.groups.push_back({.name = fmt::format("group-{}", count),
                                 .delay = timeline_.one_of<Duration>({0s, 10s, 100s}),
                                 .attached = timeline_.chance(85),
                                 .state = timeline_.one_of({"healthy", "unhealthy", "unhealthy.draining"})});
  }
  if (!timeline_.chance(25)) return;
  group.launch(timeline_.chance(25));
  world_.kube.node.ready = false;
  if (timeline_.chance(60)) timeline_.after(timeline_.between(1s, 4min), [this] { world_.kube.node.ready = true; });
}

/// As if this instance's image was made from a host in mid-drain.
void History::copy_state_file() {
  World other{1};
  other.timeline.tracing = false;
  other.metadata.instance_id = "i-other";
  other.install_ecs();
  other.ecs.add("task").moves_in = never;
  other.elb.groups = world_.elb.groups;
  other.host.name = "other";
  other.host.start_agent();
  other.run_for(1s);
  other.host.command(core::event::DrainRequested{timeline_.chance(50) ? std::optional<Duration>{2min} : std::nullopt});
  other.run_for(2s);
  other.host.kill_agent();
  world_.host.disk.files[state_path] = other.host.disk.files.at(state_path);
  timeline_.trace("**", "the image has the state file of another instance");
}

void History::choose_host() {
  choose_settings();
  choose_scripts();
  choose_group();
  if (timeline_.chance(65)) {
    world_.install_kubernetes();
    for (int count = timeline_.pick(0, 4); count > 0; --count) add_pod();
  }
  if (timeline_.chance(30)) {
    world_.install_ecs();
    for (int count = timeline_.pick(0, 2); count > 0; --count) add_task();
    if (timeline_.chance(80)) world_.install_engine();
  }
  if (timeline_.chance(25)) {
    world_.install_nomad();
    for (int count = timeline_.pick(0, 3); count > 0; --count) add_allocation();
  }
  if (timeline_.chance(25)) {
    world_.install_engine();
    world_.configure("docker.enabled = true");
    world_.docker.hides_stopping = timeline_.chance(30);
    for (int count = timeline_.pick(1, 3); count > 0; --count) add_container();
  }
  if (timeline_.chance(25)) {
    world_.configure("systemd.units = ['app*.service']");
    world_.systemd.add("sshd.service");
    world_.systemd.add("app.service").stops_in = timeline_.one_of<Duration>({100ms, 10s, never});
  }
  if (timeline_.chance(30)) world_.install_webhook();
  world_.systemd.inhibit_delay = timeline_.one_of<Duration>({5s, 30s, 90s});
  wrong_clock_ = timeline_.chance(25);
  if (wrong_clock_ && timeline_.chance(50))
    world_.host.clock_error = timeline_.one_of<Duration>({-3h, -100s, 100s, 3h});
  if (timeline_.chance(10)) copy_state_file();
}

}  // namespace lastcall::sim
