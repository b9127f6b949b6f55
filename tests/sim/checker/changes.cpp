// Is each change that the agent makes allowed?
#include "checker/checker.hpp"

namespace lastcall::sim {
namespace {

std::optional<Op> undo_of(Op op) {
  switch (op) {
    case Op::set_draining:
      return Op::set_active;
    case Op::deregister:
      return Op::register_target;
    case Op::stop_unit:
      return Op::start_unit;
    case Op::stop_container:
      return Op::start_container;
    case Op::set_ineligible:
    case Op::drain_node:
    case Op::force_node:
      return Op::set_eligible;
    default:
      return std::nullopt;
  }
}

}  // namespace

void Checker::check_change(const Change& change) {
  observe();
  check_reason(change);
  check_ownership(change);
  if (change.op == Op::evict || change.op == Op::delete_pod || change.op == Op::stop_task ||
      change.op == Op::stop_task_locally)
    check_force(change);
  if (change.op == Op::drain_node || change.op == Op::force_node) check_nomad_deadline(change);
  if (change.op == Op::stop_container) check_container_stop(change);
  if (change.op != Op::proceed && change.op != Op::abandon) return;
  const GroupHook& hook = *std::ranges::find(world_.group.hooks, change.object, &GroupHook::name);
  hook.transition == core::Transition::launching ? check_launch_hook(change, hook) : check_termination_hook(change);
}

void Checker::check_reason(const Change& change) {
  // A step that has begun is not cancelled, so its last call can be sent after the notice has ended.
  Duration allowed_until = never;
  switch (change.op) {
    case Op::cordon:
      allowed_until = kube_due(notices.last_cordon);
      break;
    case Op::set_draining:
      allowed_until = aws_due(notices.last_drain, {&world_.ecs, &world_.ecs_agent});
      break;
    case Op::deregister:
      allowed_until = aws_due(notices.last_drain, {&world_.group, &world_.elb});
      break;
    case Op::set_ineligible:
      allowed_until = due(notices.last_cordon, {&world_.nomad});
      break;
    case Op::drain_node:
      allowed_until = due(notices.last_drain, {&world_.nomad});
      break;
    case Op::evict:
    case Op::delete_pod:
    case Op::stop_task:
    case Op::stop_task_locally:
    case Op::force_node:
    case Op::stop_container:
    case Op::stop_unit:
      allowed_until = notices.last_drain;
      break;
    case Op::run_script:
      if (change.object.starts_with("notice")) allowed_until = notices.last_open;
      if (change.object.find("drain/") != std::string::npos) allowed_until = notices.last_scripts;
      break;
    default:
      break;
  }
  const bool ever_told = (change.op == Op::cordon || change.op == Op::set_ineligible ? notices.last_cordon
                                                                                     : notices.last_open) != long_ago;
  expect(allowed_until == never || (ever_told && change.sent <= allowed_until + 1s), Promise::does_no_harm,
         "{} {}, with no notice that asks for it", change.op, change.object);
}

void Checker::check_force(const Change& change) {
  const Pod* pod = change.op == Op::evict || change.op == Op::delete_pod ? &world_.kube.pod(change.object) : nullptr;
  // ECS calls can queue, behind throttled ones and for credentials.
  const bool queued = !pod && aws_due(long_ago, {&world_.ecs, &world_.ecs_agent}) > change.sent;
  Duration slack = change.op == Op::stop_task_locally ? 4s : 0s;
  if (queued) slack = 1min;
  const auto any_window = [&](const auto& test) {
    return std::ranges::any_of(notices.windows, [&](const GivenWindow& window) {
      return window.hard && change.sent <= window.applies_until + slack && test(window);
    });
  };
  if (change.op != Op::evict || pod->let_finish) {
    // Other tasks make room for daemons.
    const bool early = !pod && std::ranges::any_of(world_.ecs.tasks, &EcsTask::daemon);
    expect(any_window([&](const GivenWindow& window) {
             return change.sent + 1s >= (early ? window.quarter() : window.half());
           }),
           Promise::forces_only_by_deadline, "{} {}, but no hard deadline is half over", change.op, change.object);
  }
  if (!pod) return;
  expect(change.op != Op::delete_pod || force_pods_, Promise::forces_only_by_deadline, "{} is deleted, with force off",
         pod->name);

  // The agent allows for the server's latency, which it may have to guess.
  const Duration margin = settings_.reserve + slowest_[&world_.kube] + 12s;
  const auto needs_it = [&](const GivenWindow& window) { return change.sent + change.grace + margin >= window.end; };
  expect(change.grace >= pod->grace || any_window(needs_it), Promise::forces_only_by_deadline,
         "{} gets {} of its {} of grace, which no deadline calls for", pod->name, to_text(change.grace),
         to_text(pod->grace));

  const auto spot = notices.required().spot;
  expect(!spot || change.sent < spot->start || change.grace == 1s || change.sent + change.grace <= spot->end,
         Promise::warns_work, "the grace of {} ends after the Spot deadline", pod->name);
}

void Checker::check_nomad_deadline(const Change& change) {
  if (change.op == Op::drain_node && change.grace == 0s) return;
  const auto calls_for_it = [&](const GivenWindow& window) {
    return window.hard && change.sent <= due(window.applies_until, {&world_.nomad}) &&
           change.sent + change.grace + 1s >= window.half();
  };
  expect(std::ranges::any_of(notices.windows, calls_for_it), Promise::forces_only_by_deadline,
         "Nomad is told to stop everything in {}, but no hard deadline is half over by then", to_text(change.grace));
}

void Checker::check_container_stop(const Change& change) {
  const Container& container = *std::ranges::find(world_.docker.containers, change.object, &Container::name);
  const auto any_window = [&](const auto& test) {
    return std::ranges::any_of(notices.windows, [&](const GivenWindow& window) {
      return window.hard && change.sent <= due(window.applies_until, {&world_.docker}) && test(window);
    });
  };
  const bool hurried = any_window([&](const GivenWindow& window) { return change.sent + 1s >= window.half(); });
  expect(!container.let_finish || hurried, Promise::forces_only_by_deadline, "{} is not left to finish",
         container.name);
  const Duration margin = settings_.reserve + 2 * slowest_[&world_.docker] + 12s;
  expect(change.grace >= container.grace ||
             any_window([&](const GivenWindow& window) { return change.sent + change.grace + margin >= window.end; }),
         Promise::forces_only_by_deadline, "{} gets {} of its {} of grace, which no deadline calls for", container.name,
         to_text(change.grace), to_text(container.grace));
}

void Checker::check_ownership(const Change& change) {
  bool ours = !theirs_.contains({change.op, change.object});
  switch (change.op) {
    case Op::heartbeat:
    case Op::proceed:
    case Op::abandon:
      ours = std::ranges::find(world_.group.hooks, change.object, &GroupHook::name)->ours();
      break;
    case Op::deregister:
    case Op::register_target: {
      const auto group = std::ranges::find(world_.elb.groups, change.object, &TargetGroup::name);
      ours = ours && group != world_.elb.groups.end() && group->attached;
      break;
    }
    case Op::set_active:
      ours = ours || world_.ecs.drained_by_agent;  // the other tool's DRAINING can end between two checks
      break;
    case Op::stop_unit:
    case Op::start_unit:
      ours = ours && is_configured(*std::ranges::find(world_.systemd.units, change.object, &Unit::name));
      break;
    case Op::stop_container:
      ours = !std::ranges::find(world_.docker.containers, change.object, &Container::name)->ignored;
      break;
    case Op::cancel_drain:
      ours = world_.nomad.drained_by_agent || !world_.nomad.draining();
      break;
    case Op::set_eligible:
      ours = world_.nomad.changed_by_agent || (ours && !world_.nomad.draining());
      break;
    case Op::evict:
    case Op::delete_pod:
      ours = !world_.kube.pod(change.object).daemon;
      break;
    default:
      break;
  }
  expect(ours, Promise::touches_only_its_own, "{} {}, which is not the agent's", change.op, change.object);

  const auto undo = undo_of(change.op);
  if (!undo || notices.state_file_ready() + 5ms < change.sent) return;
  unsaved_.insert({*undo, change.object});
}

void Checker::check_termination_hook(const Change& change) {
  expect(change.op == Op::proceed || settings_.on_failure == core::LifecycleResult::abandon, Promise::does_no_harm,
         "a termination hook is abandoned, against the configuration");
  const GivenNotice* scale_in = notices.find(core::NoticeKind::scale_in);
  // A request for an earlier scale-in cannot name it, so a slow one can complete this one's hook.
  if (!scale_in || change.sent < target_changed_) return;
  const std::string left = work_left(change.sent, true);
  expect(left.empty() || out_of_time(scale_in->given, change.sent), Promise::warns_work,
         "the lifecycle hook is completed while {} runs, and there is time left", left);
}

void Checker::check_launch_hook(const Change& change, const GroupHook& hook) {
  if (change.sent < hook.opened) return;  // a slow request for an earlier launch
  const Duration timeout = hook.opened + settings_.launch_timeout;
  if (change.op == Op::proceed) {
    const bool needs_node = world_.has_kubernetes && world_.metadata.target == "InService";
    expect(!needs_node || ready_ + 1s >= hook.opened || change.sent + clock_tolerance >= timeout, Promise::earns_clean,
           "the launch hook is completed, but the Node has never been Ready");
    return;
  }
  expect(settings_.on_launch_timeout == core::LifecycleResult::abandon && change.sent + clock_tolerance >= timeout,
         Promise::does_no_harm, "the launch hook is abandoned before its timeout, or against the configuration");
  // A scheduler that the agent has never seen the host join counts as having placed no work.
  const auto was_running = [&](const Work& work, Duration joined) {
    return !work.stopping() && std::max(work.arrived, joined) + 100s < timeout;
  };
  for (const Pod& pod : world_.kube.pods) {
    expect(pod.daemon || !was_running(pod, node_first_seen_), Promise::does_no_harm,
           "the launch hook is abandoned while pod {} runs", pod.name);
  }
  for (const EcsTask& task : world_.ecs.tasks) {
    expect(!was_running(task, ecs_first_seen_), Promise::does_no_harm,
           "the launch hook is abandoned while task {} runs", task.name);
  }
  for (const Allocation& allocation : world_.nomad.allocations) {
    expect(allocation.type == "system" || !was_running(allocation, nomad_first_seen_), Promise::does_no_harm,
           "the launch hook is abandoned while allocation {} runs", allocation.name);
  }
}

}  // namespace lastcall::sim
