// Does the agent do each thing in time, whatever else has failed?
#include "checker/checker.hpp"

namespace lastcall::sim {

using core::DrainLevel;
using core::Stage;

void Checker::check_pace() {
  const Host& host = world_.host;
  const Metadata& metadata = world_.metadata;
  expect(now() < std::max(host.last_watchdog_ping, host.agent_since()) + 15s, Promise::survives_failures,
         "the watchdog has not been pinged for 15s");
  const Duration last = std::max({spot_poll_, host.agent_since(), metadata.recovered(2s)});
  expect(now() < last + 4s + 4 * metadata.latency(), Promise::survives_failures, "the Spot path is not being polled");
}

void Checker::check_marks_are_set(const RequiredDrain& drain) {
  // Another tool's revert stands, unless the host is going away. It is then found at the next recheck.
  const auto from = [&](Duration reverted, Duration recheck) {
    if (reverted < notices.episode_began) return drain.since;
    return drain.going_away ? std::max(drain.since, reverted + recheck_time(recheck)) : never;
  };
  const Duration backoff = recheck_time(15s);
  const Node& node = world_.kube.node;
  if (world_.has_kubernetes && !node.cordoned()) {
    expect(now() < kube_due(from(node.schedulable_since, 3s), backoff), Promise::survives_failures,
           "the Node is not cordoned");
  }
  if (world_.has_nomad && world_.nomad.eligible()) {
    expect(now() < due(from(world_.nomad.eligible_since, 5s), {&world_.nomad}, backoff), Promise::survives_failures,
           "Nomad's node is still eligible");
  }
  if (drain.level != DrainLevel::drain) return;
  if (world_.has_ecs && !world_.ecs.draining()) {
    const Duration pause = world_.ecs.last_denial > notices.episode_began ? 75s : 15s;
    expect(now() < aws_due(from(world_.ecs.active_since, pause), {&world_.ecs, &world_.ecs_agent}, backoff),
           Promise::survives_failures, "the container instance is not DRAINING");
  }
  for (const TargetGroup& group : world_.elb.groups) {
    if (!group.attached || !group.registered()) continue;
    expect(now() < aws_due(from(group.registered_since, 20s) + 15s, {&world_.group, &world_.elb}, backoff),
           Promise::survives_failures, "the instance is still in target group {}", group.name);
  }
}

Duration Checker::force_time(const RequiredDrain& drain, const Work& work) const {
  if (!drain.spot) return never;
  return std::max(drain.spot->half(), drain.spot->end - settings_.reserve - work.grace);
}

void Checker::check_work_is_told(const RequiredDrain& drain) {
  // `pre-drain` scripts come first, including those that cannot start.
  const Duration asked =
      std::max({drain.since, script_running_[Stage::pre_drain], world_.host.scripts.exhausted_until});

  const Duration written = std::max(drain.since, world_.host.disk.stalled_until(Volume::run)) + 3s;
  expect(now() < written || !accepting_work_, Promise::warns_work, "applications are still told to take work");
  for (const Pod& pod : world_.kube.pods) {
    if (pod.stopping() || !must_leave(pod)) continue;
    const bool resists = pod.blocked || pod.ignores_eviction;
    Duration from = resists && !force_pods_ ? never : force_time(drain, pod);
    if (!resists && !pod.critical && !pod.let_finish) from = std::min(from, asked + eviction_delay_);
    expect(now() < std::max(kube_due(from, 1min), seen_by(pod)), Promise::warns_work,
           "pod {} has not been told to stop", pod.name);
  }
  for (const Allocation& allocation : world_.nomad.allocations) {
    const Duration from = std::max(force_time(drain, allocation), allocation.arrived);
    expect(allocation.stopping() || now() < due(from, {&world_.nomad}, 1min), Promise::warns_work,
           "allocation {} has not been told to stop", allocation.name);
  }
  check_tasks_are_told(drain);
  check_local_work_is_told(drain, asked);
}

/// The API and the engine can each do it without the other, unless a load balancer delays the API's signal.
void Checker::check_tasks_are_told(const RequiredDrain& drain) {
  for (const EcsTask& task : world_.ecs.tasks) {
    const Duration from = std::max(force_time(drain, task), task.arrived);
    const Duration by_api = aws_due(from, {&world_.ecs, &world_.ecs_agent}, 1min);
    // After a failure of its own, the engine is tried again only once StopTask has ended.
    const bool engine_failed = world_.docker.recovered(1min) > from;
    const Duration by_engine =
        world_.has_engine ? due(engine_failed ? by_api : from, {&world_.docker, &world_.ecs_agent}, 1min) : never;
    expect(task.stopping() || task.stop_requested || now() < by_api, Promise::warns_work,
           "StopTask has not been called for {}", task.name);
    expect(task.stopping() || now() < by_engine, Promise::warns_work, "task {} has had no signal", task.name);
  }
}

void Checker::check_local_work_is_told(const RequiredDrain& drain, Duration asked) {
  const Duration after_traffic = aws_due(std::max(asked, traffic_ + 5s), {&world_.group, &world_.elb});
  for (const Unit& unit : world_.systemd.units) {
    if (unit.stopping() || !is_configured(unit)) continue;
    const Duration from = std::max(std::min(force_time(drain, unit), after_traffic), unit.arrived);
    expect(now() < due(from, {&world_.systemd}, 1min), Promise::warns_work, "unit {} has not been told to stop",
           unit.name);
  }
  const std::deque<Container>& containers = world_.docker.containers;
  for (const Container& container : containers) {
    if (container.stopping() || container.ignored) continue;
    const bool waits =
        container.let_finish || std::ranges::count(containers, container.name, &Container::depends_on) > 0;
    const Duration from =
        std::max(std::min(force_time(drain, container), waits ? never : after_traffic), container.arrived);
    expect(now() < due(from, {&world_.docker}, 1min), Promise::warns_work, "container {} has not been told to stop",
           container.name);
  }
}

bool Checker::must_hold(const GroupHook& hook) const {
  return hook.ours() && (hook.transition == core::Transition::launching || notices.can_tell_scale_in());
}

void Checker::check_hook_timeout(const GroupHook& hook) {
  if (!must_hold(hook)) return;
  const Duration heard = due(target_changed_, {&world_.metadata}, 2s);
  const bool launching = hook.transition == core::Transition::launching;
  // Only the state file tells a scale-in to the warm pool from a launch into it.
  const Duration state_file = world_.metadata.target->starts_with("Warmed") ? notices.state_file_ready() : long_ago;
  expect(now() < aws_due(std::max(heard, state_file), {&world_.group}, launching ? 1min : 15s),
         launching ? Promise::does_no_harm : Promise::survives_failures, "lifecycle hook {} has timed out", hook.name);
}

void Checker::check_hooks_end() {
  for (const GroupHook& hook : world_.group.hooks) {
    if (!hook.open || !must_hold(hook)) continue;
    const Duration began = aws_due(due(hook.opened, {&world_.metadata}), {&world_.group}, 1min);
    const Duration known = std::max(began, notices.state_file_ready());
    Duration end = known + settings_.launch_timeout + 2min;
    if (hook.transition == core::Transition::terminating) {
      const Duration idle = std::max({known, work_here_, world_.host.scripts.exhausted_until}) + recheck_time(15s);
      const Duration all_seen =
          std::max({kube_due(idle, 1min), due(idle, {&world_.systemd}, 1min), due(idle, {&world_.nomad}, 1min),
                    due(idle, {&world_.docker}, 1min), aws_due(idle, {&world_.ecs, &world_.ecs_agent}, 1min),
                    aws_due(idle, {&world_.group, &world_.elb}, 1min)});
      end = std::min(known + settings_.scale_in_timeout, all_seen + 15s);
    }
    // After throttling, a completion can wait for the next heartbeat's turn.
    end = std::max(end, throttled_ + std::min<Duration>(hook.timeout, 5min));
    expect(now() < aws_due(end + 15s, {&world_.group}), Promise::never_stuck, "lifecycle hook {} is still held",
           hook.name);
  }
}

}  // namespace lastcall::sim
