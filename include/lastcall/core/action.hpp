#pragma once

#include <variant>

#include "lastcall/core/persistent_state.hpp"
#include "lastcall/core/settings.hpp"
#include "lastcall/core/workload.hpp"

// Everything that the core can ask the daemon to do. If an action has an answer, that event must follow within a
// bounded time.
namespace lastcall::core {
namespace action {

struct Log {
  LogLevel level = LogLevel::info;
  std::string text;
  std::string item{};  ///< the pod, task, hook or the like that it is about
};
/// For metrics.
struct CountMetric {
  std::variant<NoticeKind, Outcome> what;
};

/// Answer: ScriptsListed.
struct ListScripts {
  Serial run{};
  Stage stage = Stage::notice;
};
/// Answer: ScriptNotStarted or ScriptExited. Only StopScript limits how long that takes.
struct RunScript {
  Serial run{};
  Stage stage = Stage::notice;
  std::string name;
  HookOptions options;
  DrainContext context;
  Duration time_left{};
};
/// SIGTERM, and SIGKILL after `kill_delay`.
struct StopScript {
  Serial run{};
  std::string name;
};

/// Answer: InstanceDescribed.
struct DescribeInstance {};
/// Answer: HooksDescribed.
struct DescribeHooks {
  std::string group;
};
/// Completes a lifecycle hook, or with no result sends a heartbeat. Answer: HookAnswered.
struct SignalHook {
  Serial hold{};
  std::string group;
  std::string hook;
  std::optional<LifecycleResult> action_result;
};
/// Is the system still shutting down? Answer: ShutdownChecked.
struct CheckShutdown {};
/// Answer: ReadinessChecked.
struct CheckReadiness {
  bool warm = false;
  bool look_for_work = false;
};

/// Answer: Prepared.
struct Prepare {
  WorkloadId workload{};
  PrepareRequest request;
  bool recheck = false;  ///< an earlier Prepare in this drain was answered `done`
};
/// Reports items until WatchEnded or Cancel.
struct Watch {
  WorkloadId workload{};
  bool may_have_work = true;
};
/// Answer: ItemAnswered.
struct Remove {
  WorkloadId workload{};
  RemoveRequest request;
};
/// Cancels the workload's Watch and Remove actions. They get no answer.
struct Cancel {
  WorkloadId workload{};
};
/// Answer: Undone.
struct Undo {
  WorkloadId workload{};
};

/// Lets a workload record the drain's outcome with its own server.
struct Announce {
  WorkloadId workload{};
  Outcome outcome = Outcome::clean;
  std::string summary;
};

/// Logs what the active notices would do if the agent were not only observing.
struct LogPlan {};

/// Answer: Delivered.
struct Deliver {
  Report report;
};

}  // namespace action

/// From SIGTERM to SIGKILL. It is short, because the script has already had all of its time.
inline constexpr Duration kill_delay = 2s;

using Action =
    std::variant<action::Log, action::CountMetric, action::ListScripts, action::RunScript, action::StopScript,
                 action::DescribeInstance, action::DescribeHooks, action::SignalHook, action::CheckReadiness,
                 action::CheckShutdown, action::Prepare, action::Watch, action::Remove, action::Cancel, action::Undo,
                 action::Announce, action::LogPlan, action::Deliver>;

}  // namespace lastcall::core
