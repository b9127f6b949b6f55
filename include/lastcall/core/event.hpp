#pragma once

#include <variant>
#include <vector>

#include "lastcall/core/result.hpp"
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
  std::string state;  ///< the present lifecycle state, such as Terminating:Wait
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
/// The metadata service's clock, from a reply's Date.
struct ClockRead {
  WallTime time;
};
struct Identified {
  WallTime pending_time;
};
/// The host is back from hibernation.
struct Woke {};

struct SpotPolled {
  std::optional<Interruption> notice;
};
struct TargetPolled {
  std::optional<std::string> state;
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
struct DrainRequested {
  std::optional<Duration> within;
};
struct ResumeRequested {};

struct ScriptsListed {
  Serial run{};
  std::vector<Script> scripts;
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
  Result<> result;
};
struct ReadinessChecked {
  std::vector<Wait> awaited;
  bool has_work = false;
};

/// A workload is about to change something, and this is how to change it back.
struct Remembered {
  WorkloadId workload{};
  std::string record;
};
struct Prepared {
  WorkloadId workload{};
  Result<> result;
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
  std::optional<Problem> problem{};  ///< where it did not go well
};
/// Success means that there will never be more to see.
struct WatchEnded {
  WorkloadId workload{};
  Result<> result;
};
struct ItemAnswered {
  WorkloadId workload{};
  std::string id;
  Manner manner = Manner::ask;
  Result<> result;
};
struct Undone {
  WorkloadId workload{};
  Result<> result;
};

struct Delivered {
  Serial report{};
  Result<> result;
};

}  // namespace event

using Event =
    std::variant<event::Tick, event::ClockRead, event::Identified, event::Woke, event::SpotPolled, event::TargetPolled,
                 event::RebalancePolled, event::MaintenancePolled, event::ShutdownBegan, event::ShutdownCancelled,
                 event::DrainRequested, event::ResumeRequested, event::ScriptsListed, event::ScriptExited,
                 event::InstanceDescribed, event::HooksDescribed, event::HookAnswered, event::ReadinessChecked,
                 event::Remembered, event::Prepared, event::ItemsListed, event::ItemChanged, event::ItemGone,
                 event::WatchEnded, event::ItemAnswered, event::Undone, event::Delivered>;

}  // namespace lastcall::core
