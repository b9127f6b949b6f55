#pragma once

#include <map>
#include <variant>
#include <vector>

#include "lastcall/core/lifecycle_state.hpp"
#include "lastcall/core/persistent_state.hpp"
#include "lastcall/core/settings.hpp"
#include "lastcall/core/workload.hpp"

// Everything that can happen to the core. A failed poll is not an event, because it changes nothing.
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
  std::vector<std::string> unreadable;  ///< ids of malformed entries. An id is empty if it was missing too
};

struct Membership {
  std::string group;
  LifecycleState state = LifecycleState::other;
  bool protected_from_scale_in = false;
};

enum class Transition : std::uint8_t { launching, terminating };

struct LifecycleHook {
  std::string name;
  Transition transition = Transition::terminating;
  Duration heartbeat_timeout{};
  Duration global_timeout{};
};

struct Script {
  /// Why it will not be run.
  struct Refusal {
    std::string cause;
    std::string fix{};  ///< a command, if there is one
    Effect effect = Effect::failed;

    [[nodiscard]] std::string text() const { return Failure{.message = cause, .fix = fix}.message_with_fix(); }
  };

  std::string name;
  std::optional<Refusal> refusal{};
  HookOptions options{};
};

namespace event {

/// Time has passed.
struct Tick {};
struct IdentityRead {
  std::string instance_id;
  std::optional<WallTime> pending_time;
};
/// The status file that the last process left says that the host takes no work.
struct WorkWasRefused {};
/// The content of the state file, with its times as stored. None if there is no usable file.
struct StateFileRead {
  std::optional<PersistentState> saved;
};
/// The host is back from hibernation.
struct WokeFromHibernation {};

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
  std::optional<NoticeKind> rehearse{};  ///< `spot` or `scale_in`
  std::string reason{};
  std::string user{};
};
struct ResumeRequested {};

/// A reload has been applied. It never comes while `reload_must_wait`.
struct Reloaded {
  Settings settings;
  /// The workloads that were made anew. Their calls in flight get no answer.
  std::map<WorkloadId, Traits> replaced{};
  /// The new key of each earlier receiver that is still there.
  std::map<std::size_t, std::size_t> receivers{};
};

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
/// A workload needs to know the group now.
struct GroupNeeded {};
struct HooksDescribed {
  Result<std::vector<LifecycleHook>> result;
};
/// The answer to a heartbeat or a completion.
struct HookAnswered {
  Serial hold{};
  std::optional<LifecycleResult> action_result;  ///< of the call that this answers
  Result<> result;
};
struct ReadinessChecked {
  std::vector<Wait> awaited{};         ///< the host's own conditions, such as cloud-init
  bool conclusive = true;              ///< false if one of those could not be checked
  std::vector<Readiness> workloads{};  ///< one for each workload. Empty if they were not asked
};

/// A workload is about to change something, and this record says how to undo it.
struct UndoRecorded {
  WorkloadId workload{};
  std::string record;
};
struct Prepared {
  WorkloadId workload{};
  Answer answer;
};
/// A problem for the outcome to list.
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
/// `done` means that no item can ever appear.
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
    std::variant<event::Tick, event::IdentityRead, event::StateFileRead, event::WorkWasRefused,
                 event::WokeFromHibernation, event::SpotPolled, event::TargetPolled, event::RebalancePolled,
                 event::MaintenancePolled, event::ShutdownBegan, event::ShutdownCancelled, event::ShutdownChecked,
                 event::DrainRequested, event::ResumeRequested, event::Reloaded, event::ScriptsListed,
                 event::ScriptNotStarted, event::ScriptExited, event::InstanceDescribed, event::GroupNeeded,
                 event::HooksDescribed, event::HookAnswered, event::ReadinessChecked, event::UndoRecorded,
                 event::Prepared, event::ProblemSeen, event::ItemsListed, event::ItemChanged, event::ItemGone,
                 event::WatchEnded, event::ItemAnswered, event::Undone, event::Delivered>;

/// The metadata path that a poll came from. None for any other event.
std::optional<NoticeKind> source_of(const Event& event);

}  // namespace lastcall::core
