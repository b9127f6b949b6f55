#include "world.hpp"

// The Auto Scaling group.
namespace lastcall::sim {

void World::add_hook(std::string name, Transition transition, Duration timeout) {
  group_hooks.push_back({{std::move(name), transition, timeout, std::min<Duration>(48h, 100 * timeout)}});
}

void World::scale_in(std::string to, Duration delay) {
  const bool to_pool = to != "Terminated" && to != "Warmed:Terminated";
  const std::string state = to_pool ? "Warmed:Pending" : "Terminating";
  for (GroupHook& hook : group_hooks) hook.open = false;
  target = std::move(to);
  lifecycle_state = state;
  if (delay == Duration{}) open_hooks(Transition::terminating, state);
  if (delay > Duration{}) clock.after(delay, [this, state] { open_hooks(Transition::terminating, state); });
  poll();
}

void World::launch(bool warm) {
  target = warm ? "Warmed:Running" : "InService";
  open_hooks(Transition::launching, warm ? "Warmed:Pending" : "Pending");
  poll();
}

void World::open_hooks(Transition transition, const std::string& state) {
  lifecycle_state = target;
  for (std::size_t index = 0; index < group_hooks.size(); ++index) {
    GroupHook& hook = group_hooks[index];
    if (hook.hook.transition != transition) continue;
    hook.open = true;
    hook.opened = hook.beat = clock.now();
    lifecycle_state = state + ":Wait";
    expire_later(index);
  }
}

void World::expire_later(std::size_t index) {
  const GroupHook& hook = group_hooks[index];
  const Duration due = std::min(hook.beat + hook.hook.heartbeat_timeout, hook.opened + hook.hook.global_timeout);
  clock.after(due - clock.now(), [this, index, beat = hook.beat] {
    GroupHook& same = group_hooks[index];
    if (!same.open || same.beat != beat) return;
    same.timed_out = true;
    close_hook(same, Verdict::proceed);
  });
}

void World::close_hook(GroupHook& hook, Verdict verdict) {
  hook.open = false;
  if (verdict == Verdict::abandon) {
    for (GroupHook& other : group_hooks) other.open = false;
  }
  if (std::ranges::any_of(group_hooks, &GroupHook::open)) return;
  lifecycle_state = verdict == Verdict::abandon || target == "Terminated" ? "Terminating:Proceed" : target;
}

void World::perform(const action::DescribeInstance& /*describe*/) {
  std::optional<Membership> member;
  if (lifecycle_state) member = {"web", from_name<LifecycleState>(*lifecycle_state).value_or(LifecycleState::other)};
  call(
      api, Api::autoscaling, [] { return Result<>{}; },
      [this, member](const Result<>& result) {
        feed(event::InstanceDescribed{result ? Result<std::optional<Membership>>{member} : result.error()});
      });
}

void World::perform(const action::DescribeHooks& /*describe*/) {
  call(
      api, Api::autoscaling, [] { return Result<>{}; },
      [this](const Result<>& result) {
        std::vector<LifecycleHook> all;
        std::ranges::transform(group_hooks, std::back_inserter(all), &GroupHook::hook);
        feed(event::HooksDescribed{result ? Result<std::vector<LifecycleHook>>{all} : result.error()});
      });
}

void World::perform(const action::SignalHook& signal) {
  const auto serve = [&]() -> Result<> {
    const auto hook = std::ranges::find(group_hooks, signal.hook, [](const GroupHook& each) { return each.hook.name; });
    if (!hook->open) return Failure{Cause::absent, "No active Lifecycle Action found"};
    if (signal.verdict) {
      hook->completions.push_back(*signal.verdict);
      hook->completed_at = clock.now();
      close_hook(*hook, *signal.verdict);
    } else {
      ++hook->heartbeats;
      hook->beat = clock.now();
      expire_later(static_cast<std::size_t>(hook - group_hooks.begin()));
    }
    return success;
  };
  call(signals_denied ? Health::denied : api, Api::autoscaling, serve,
       [this, signal](Result<> result) { feed(event::HookAnswered{signal.hold, signal.verdict, std::move(result)}); });
}

}  // namespace lastcall::sim
