#pragma once

#include "lastcall/core/names.hpp"

// Auto Scaling's states, under AWS's names.
namespace lastcall::core {

/// The state that the group is moving the instance to, from the metadata service. `none` until it has answered.
enum class TargetState : std::uint8_t {
  none,
  in_service,
  terminated,
  detached,
  standby,
  warmed_stopped,
  warmed_running,
  warmed_hibernated,
  warmed_terminated,
};
constexpr auto names_of(TargetState /*tag*/) {
  return names("", "InService", "Terminated", "Detached", "Standby", "Warmed:Stopped", "Warmed:Running",
               "Warmed:Hibernated", "Warmed:Terminated");
}

constexpr bool in_warm_pool(TargetState target) {
  using enum TargetState;
  return target == warmed_stopped || target == warmed_running || target == warmed_hibernated ||
         target == warmed_terminated;
}

/// The instance's current state, from the API.
enum class LifecycleState : std::uint8_t {
  other,  ///< any state in which no hook holds the instance, such as RootVolumeReplaced, or a new one
  pending,
  pending_wait,
  pending_proceed,
  in_service,
  terminating,
  terminating_wait,
  terminating_proceed,
  terminating_retained,
  terminated,
  warmed_pending,
  warmed_pending_wait,
  warmed_pending_proceed,
  warmed_pending_retained,
  warmed_stopped,
  warmed_running,
  warmed_hibernated,
  warmed_terminating_proceed,
  warmed_terminating_retained,
  warmed_terminated,
};
constexpr auto names_of(LifecycleState /*tag*/) {
  return names("", "Pending", "Pending:Wait", "Pending:Proceed", "InService", "Terminating", "Terminating:Wait",
               "Terminating:Proceed", "Terminating:Retained", "Terminated", "Warmed:Pending", "Warmed:Pending:Wait",
               "Warmed:Pending:Proceed", "Warmed:Pending:Retained", "Warmed:Stopped", "Warmed:Running",
               "Warmed:Hibernated", "Warmed:Terminating:Proceed", "Warmed:Terminating:Retained", "Warmed:Terminated");
}

constexpr bool entering_service(LifecycleState state) {
  return state == LifecycleState::pending || state == LifecycleState::pending_wait;
}

constexpr bool entering_warm_pool(LifecycleState state) {
  return state == LifecycleState::warmed_pending || state == LifecycleState::warmed_pending_wait;
}

/// Whether an instance that is moving to `target` has passed its termination hooks.
constexpr bool past_termination_hooks(LifecycleState state, TargetState target) {
  using enum LifecycleState;
  switch (state) {
    case terminating_proceed:
    case terminating_retained:
    case terminated:
    case warmed_pending_retained:
    case warmed_terminating_proceed:
    case warmed_terminating_retained:
    case warmed_terminated:
      return true;
    case warmed_pending_proceed:
    case warmed_stopped:
    case warmed_running:
    case warmed_hibernated:
      return target != TargetState::terminated && target != TargetState::warmed_terminated;
    default:
      return false;
  }
}

}  // namespace lastcall::core
