#pragma once

#include "lastcall/core/answer.hpp"
#include "lastcall/core/terms.hpp"

// All that the core knows of a workload.
namespace lastcall::core {

/// A workload's place in the list that the core was given.
enum class WorkloadId : std::uint8_t {};

enum class Role : std::uint8_t {
  traffic,    ///< sends requests here. The host leaves it first, and rejoins it only once the instance is in service
  scheduler,  ///< places work here and can move it. It can be cordoned
  local,      ///< work that only this host knows. It stops once traffic has ended
};

struct Traits {
  std::string name;
  Role role = Role::local;
  Duration ask_delay{};       ///< a pause between preparing and asking
  bool signed_marks = false;  ///< its marks name their owner, so it can undo them with no record
  /// How often `prepare` is repeated at first, to see that its change still holds. None where it changes nothing.
  std::optional<Duration> recheck_interval{};
};

/// What `prepare` is told. It is told again whenever this changes.
struct PrepareRequest {
  Reach reach = Reach::drain;
  Occasion occasion;               ///< for messages only
  bool urgent = false;             ///< there is no time to read the state before changing it
  bool enforce = false;            ///< the host is going away, so a change that another tool reverts is made again
  bool group_deregisters = false;  ///< Auto Scaling itself takes the instance out of the group's target groups
  bool in_group = false;           ///< the instance is known to be in an Auto Scaling group
  bool may_have_work = true;       ///< false where the host is known never to have been in service
  bool operator==(const PrepareRequest&) const = default;
};

/// One thing that has to leave: a pod, a task, a target, a unit.
struct Item {
  std::string id;
  std::string name;
  Duration grace{};
  int wave = 0;  ///< lower waves go first
  bool askable = false;
  bool forceable = false;
  std::optional<WallTime> let_finish_until{};  ///< not asked before this or its force time; max() for no limit
  bool leaving = false;                        ///< seen to be on its way: there is only waiting left to do
  bool harmless = false;                       ///< no failure if it is still there at the end
  std::optional<Duration> timeout{};           ///< how long it is waited for, once the waves before it have gone
  std::optional<Duration> leave_timeout{};     ///< how long it is waited for, once it is leaving
  std::string blocker{};
  bool operator==(const Item&) const = default;

  [[nodiscard]] bool let_finish(WallTime now) const { return let_finish_until && now < *let_finish_until; }
};

enum class RemovalMode : std::uint8_t { ask, force };

struct RemoveRequest {
  std::string id;
  RemovalMode mode = RemovalMode::ask;
  Duration grace{};                  ///< the item's own
  std::optional<Instant> stop_by{};  ///< under a hard deadline, when its grace must end

  /// The grace for a request that is sent at `now`: as much as fits, in whole seconds, and never none.
  [[nodiscard]] Duration grace_at(Instant now) const {
    if (!stop_by) return grace;
    return std::max<Duration>(1s, std::chrono::ceil<std::chrono::seconds>(std::min(grace, *stop_by - now)));
  }
};

/// A workload's answer to the launch gate.
struct Readiness {
  std::optional<Wait> awaited{};
  bool registered = false;  ///< its scheduler was seen to know this host
  YesNo has_work = YesNo::no;
};

}  // namespace lastcall::core
