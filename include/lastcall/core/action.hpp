#pragma once

#include <variant>

#include "lastcall/core/facts.hpp"
#include "lastcall/core/workload.hpp"

// All that the core can ask for. Where an action names an answer, that event must follow within a bounded time.
namespace lastcall::core {
namespace action {

struct Say {
  Level level = Level::info;
  std::string text;
};
/// For metrics.
struct Count {
  std::variant<Kind, Outcome> what;
};

/// Answer: ScriptsListed.
struct ListScripts {
  Serial run{};
  Stage stage = Stage::notice;
};
/// Answer: ScriptNotStarted, or ScriptExited with no bound but StopScript.
struct RunScript {
  Serial run{};
  Stage stage = Stage::notice;
  std::string name;
  Occasion occasion;
  Duration time_left{};
};
/// SIGTERM, and SIGKILL after `kill_delay`.
struct StopScript {
  Serial run{};
};

/// Answer: InstanceDescribed.
struct DescribeInstance {};
/// Answer: HooksDescribed.
struct DescribeHooks {
  std::string group;
};
/// With no verdict, a heartbeat. Answer: HookAnswered.
struct SignalHook {
  Serial hold{};
  std::string group;
  std::string hook;
  std::optional<Verdict> verdict;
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
  bool recheck = false;  ///< the same request has been answered `done` before
};
/// Reports items until WatchEnded or Dismiss.
struct Watch {
  WorkloadId workload{};
  bool may_have_work = true;
};
/// Answer: ItemAnswered.
struct Remove {
  WorkloadId workload{};
  RemoveRequest request;
};
/// Ends the workload's Watch and its Removes, unanswered.
struct Dismiss {
  WorkloadId workload{};
};
/// Answer: Undone.
struct Undo {
  WorkloadId workload{};
};

/// Answer: Delivered.
struct Deliver {
  Report report;
};

}  // namespace action

inline constexpr Duration kill_delay = 2s;

using Action = std::variant<action::Say, action::Count, action::ListScripts, action::RunScript, action::StopScript,
                            action::DescribeInstance, action::DescribeHooks, action::SignalHook, action::CheckReadiness,
                            action::CheckShutdown, action::Prepare, action::Watch, action::Remove, action::Dismiss,
                            action::Undo, action::Deliver>;

}  // namespace lastcall::core
