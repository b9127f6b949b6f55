#include "world/servers/autoscaling.hpp"

namespace lastcall::sim {

using core::Transition;

void AutoScaling::begin_move(std::string target, std::string first_state) {
  timeline_.trace("**", "the group moves the instance to {}", target);
  ++moves_;
  for (GroupHook& hook : hooks) hook.open = false;
  metadata_.target = std::move(target);
  state = std::move(first_state);
}

void AutoScaling::scale_in(std::string target, Duration delay) {
  const bool to_pool = !target.ends_with("Terminated");
  begin_move(std::move(target), to_pool ? "Warmed:Pending" : "Terminating");
  for (TargetGroup& group : elb_.groups) {
    if (group.attached) elb_.deregister(group);
  }
  timeline_.after(delay, [this, move = moves_] {
    if (move == moves_) open_hooks(Transition::terminating);
  });
}

void AutoScaling::launch(bool warm) {
  begin_move(warm ? "Warmed:Running" : "InService", warm ? "Warmed:Pending" : "Pending");
  open_hooks(Transition::launching);
}

void AutoScaling::move_to(const std::string& target) {
  begin_move(target, target);
  finish_move();
}

void AutoScaling::hide_instance(Duration length) {
  timeline_.trace("**", "the group does not list the instance for {}", roughly(length));
  hidden_until_ = timeline_.now() + length;
  record_trouble(hidden_until_ + latency());
}

void AutoScaling::open_hooks(Transition transition) {
  for (std::size_t index = 0; index < hooks.size(); ++index) {
    GroupHook& hook = hooks[index];
    if (hook.transition != transition) continue;
    hook.open = true;
    hook.opened = hook.last_heartbeat = timeline_.now();
    expire_later(index);
  }
  if (std::ranges::none_of(hooks, &GroupHook::open)) return finish_move();
  *state += ":Wait";
}

void AutoScaling::expire_later(std::size_t index) {
  const GroupHook& hook = hooks[index];
  const Duration due = std::min(hook.last_heartbeat + hook.timeout, hook.opened + hook.global_timeout());
  timeline_.after(due - timeline_.now(), [this, index, heartbeat = hook.last_heartbeat] {
    GroupHook& same = hooks[index];
    if (!same.open || same.last_heartbeat != heartbeat) return;
    timeline_.trace(name(), "hook {} times out", same.name);
    same.timed_out = true;
    if (on_timeout) on_timeout(same);
    close_hook(same, same.transition == Transition::launching);
  });
}

void AutoScaling::close_hook(GroupHook& hook, bool abandon) {
  hook.open = false;
  if (abandon && hook.transition == Transition::launching) return scale_in();
  if (abandon) {
    for (GroupHook& other : hooks) other.open = false;
  }
  if (std::ranges::none_of(hooks, &GroupHook::open)) finish_move();
}

void AutoScaling::finish_move() {
  state = metadata_.target->ends_with("Terminated") ? "Terminating:Proceed" : *metadata_.target;
  timeline_.trace(name(), "the instance is {}", *state);
  for (TargetGroup& group : elb_.groups) {
    if (group.attached && state == "InService") elb_.register_target(group);
  }
}

std::string AutoScaling::describe_hooks() const {
  std::string members;
  for (const GroupHook& hook : hooks) {
    members += fmt::format(
        "<member><LifecycleHookName>{}</LifecycleHookName>"
        "<LifecycleTransition>autoscaling:EC2_INSTANCE_{}</LifecycleTransition>"
        "<HeartbeatTimeout>{}</HeartbeatTimeout><GlobalTimeout>{}</GlobalTimeout></member>",
        hook.name, hook.transition == Transition::launching ? "LAUNCHING" : "TERMINATING", hook.timeout / 1s,
        hook.global_timeout() / 1s);
  }
  return fmt::format("<LifecycleHooks>{}</LifecycleHooks>", members);
}

io::Response AutoScaling::signal_hook(const Call& call) {
  if (denies_hook_calls) return error(403);
  const auto hook = std::ranges::find(hooks, call.parameter("LifecycleHookName"), &GroupHook::name);
  if (hook == hooks.end() || !hook->open || call.parameter("InstanceId") != metadata_.instance_id)
    return error(400, "ValidationError", "No active Lifecycle Action found with instance ID");
  const std::string action_result = call.parameter("LifecycleActionResult");
  if (action_result.empty()) {
    record(Op::heartbeat, hook->name, call);
    hook->last_heartbeat = timeline_.now();
    expire_later(static_cast<std::size_t>(hook - hooks.begin()));
  } else {
    record(action_result == "ABANDON" ? Op::abandon : Op::proceed, hook->name, call);
    close_hook(*hook, action_result == "ABANDON");
  }
  return result(call, "");
}

std::optional<io::Response> AutoScaling::handle(const CallPtr& call) {
  const std::string action = call->parameter("Action");
  if (action == "DescribeLifecycleHooks") return result(*call, describe_hooks());
  if (action == "DescribeAutoScalingInstances") {
    if (!state || timeline_.now() < hidden_until_) return result(*call, "<AutoScalingInstances/>");
    return result(*call, fmt::format("<AutoScalingInstances><member><InstanceId>{}</InstanceId>"
                                     "<AutoScalingGroupName>web</AutoScalingGroupName>"
                                     "<LifecycleState>{}</LifecycleState></member></AutoScalingInstances>",
                                     metadata_.instance_id, *state));
  }
  if (action != "DescribeAutoScalingGroups") return signal_hook(*call);
  std::string arns;
  for (const TargetGroup& group : elb_.groups) {
    if (group.attached) arns += fmt::format("<member>{}</member>", group.arn());
  }
  return result(*call, fmt::format("<AutoScalingGroups><member><AutoScalingGroupName>web</AutoScalingGroupName>"
                                   "<TargetGroupARNs>{}</TargetGroupARNs></member></AutoScalingGroups>",
                                   arns));
}

}  // namespace lastcall::sim
