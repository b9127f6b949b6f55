#include "lastcall/daemon/calls.hpp"

#include "lastcall/daemon/shutdown.hpp"

namespace lastcall::daemon {

Task<> Calls::make(core::action::DescribeInstance /*describe*/) {
  auto result = co_await autoscaling_.describe_instance();
  sink_.feed(core::event::InstanceDescribed{std::move(result)});
}

Task<> Calls::make(core::action::DescribeHooks describe) {
  auto result = co_await autoscaling_.describe_hooks(describe.group);
  sink_.feed(core::event::HooksDescribed{std::move(result)});
}

Task<> Calls::make(core::action::SignalHook signal) {
  if (signal.action_result) co_await sink_.until_saved();  // a heartbeat changes nothing that must be saved first
  auto result = co_await autoscaling_.signal_hook(signal.group, signal.hook, signal.action_result);
  sink_.feed(core::event::HookAnswered{signal.hold, signal.action_result, std::move(result)});
}

Task<> Calls::make(core::action::CheckReadiness check) {
  auto checked = co_await readiness_.check(check);
  sink_.feed(std::move(checked));
}

Task<> Calls::make(core::action::CheckShutdown /*check*/) {
  const core::YesNo stopping = co_await system_is_stopping(bus_);
  sink_.feed(core::event::ShutdownChecked{stopping});
}

}  // namespace lastcall::daemon
