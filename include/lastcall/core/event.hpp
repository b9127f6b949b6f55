#pragma once

#include <variant>
#include <vector>

#include "lastcall/core/facts.hpp"
#include "lastcall/core/lifecycle_state.hpp"
#include "lastcall/core/workload.hpp"

// All that can happen to the core. A poll that fails is no event: it changes nothing.
namespace lastcall::core {

struct Interruption {
  std::string action;  ///< terminate, stop or hibernate
  WallTime time;
};

struct ScheduledEvent {
  std::string id;
  std::string code;
  WallTime not_before;
  std::optional<WallTime> not_after;
};

struct Schedule {
  std::vector<ScheduledEvent> active;
  std::vector<std::string> unreadable;  ///< ids of entries that made no sense; empty where even that was missing
};

struct Membership {
  std::string group;
  LifecycleState state = LifecycleState::other;
};

enum class Transition : std::uint8_t { launching, terminating };

struct LifecycleHook {
  std::string name;
  Transition transition = Transition::terminating;
  Duration heartbeat_timeout{};
  Duration global_timeout{};
};

struct Script {
  std::string name;
  std::optional<Problem> refusal{};  ///< why it will not be run
};

namespace event {

/// Time has passed.
struct Tick {};
struct Identified {
  std::string instance_id;
  std::optional<WallTime> pending_time;
};
/// What the journal holds, with its times as they were stored. None where there is no usable journal.
struct JournalRead {
  std::optional<Facts> saved;
};
/// The host is back from hibernation.
struct Woke {};

struct SpotPolled {
  std::optional<Interruption> notice;
};
struct TargetPolled {
  std::optional<TargetState> state;
};
struct RebalancePolled {
  std::optional<WallTime> notice_time;
};
struct MaintenancePolled {
  Schedule schedule;
  bool clustered = false;
};
struct ShutdownBegan {
  std::string detail;  ///< poweroff, reboot or unknown
  Duration delay{};
};
struct ShutdownCancelled {};
struct ShutdownChecked {
  YesNo stopping = YesNo::unknown;
};
struct DrainRequested {
  std::optional<Duration> within;
};
struct ResumeRequested {};

struct ScriptsListed {
  Serial run{};
  Result<std::vector<Script>> scripts;
};
/// The host was short of a resource, so the script has not run.
struct ScriptNotStarted {
  Serial run{};
  std::string name;
  Failure failure;
};
struct ScriptExited {
  Serial run{};
  std::string name;
  Result<> result;
};

struct InstanceDescribed {
  Result<std::optional<Membership>> result;
};
struct HooksDescribed {
  Result<std::vector<LifecycleHook>> result;
};
/// The answer to a heartbeat or a completion.
struct HookAnswered {
  Serial hold{};
  std::optional<Verdict> verdict;  ///< of the call that this answers
  Result<> result;
};
struct ReadinessChecked {
  std::vector<Wait> awaited{};         ///< the host's own conditions, such as cloud-init
  bool conclusive = true;              ///< false where one of those could not be checked
  std::vector<Readiness> workloads{};  ///< one for each workload, or none where they were not asked
};

/// A workload is about to change something, and this is how to change it back.
struct Remembered {
  WorkloadId workload{};
  std::string record;
};
struct Prepared {
  WorkloadId workload{};
  Answer answer;
};
/// Something for the outcome to name.
struct ProblemSeen {
  Problem problem;
};
/// All of a workload's items.
struct ItemsListed {
  WorkloadId workload{};
  std::vector<Item> items;
};
struct ItemChanged {
  WorkloadId workload{};
  Item item;
};
struct ItemGone {
  WorkloadId workload{};
  std::string id;
};
/// `done` means that there will never be more to see.
struct WatchEnded {
  WorkloadId workload{};
  Answer answer;
};
struct ItemAnswered {
  WorkloadId workload{};
  std::string id;
  RemovalMode mode = RemovalMode::ask;
  Answer answer;
};
struct Undone {
  WorkloadId workload{};
  Answer answer;
};

struct Delivered {
  Serial report{};
  Result<> result;
};

}  // namespace event

using Event =
    std::variant<event::Tick, event::Identified, event::JournalRead, event::Woke, event::SpotPolled,
                 event::TargetPolled, event::RebalancePolled, event::MaintenancePolled, event::ShutdownBegan,
                 event::ShutdownCancelled, event::ShutdownChecked, event::DrainRequested, event::ResumeRequested,
                 event::ScriptsListed, event::ScriptNotStarted, event::ScriptExited, event::InstanceDescribed,
                 event::HooksDescribed, event::HookAnswered, event::ReadinessChecked, event::Remembered,
                 event::Prepared, event::ProblemSeen, event::ItemsListed, event::ItemChanged, event::ItemGone,
                 event::WatchEnded, event::ItemAnswered, event::Undone, event::Delivered>;

}  // namespace lastcall::core
