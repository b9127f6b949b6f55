#pragma once

#include <vector>

#include "lastcall/core/answer.hpp"
#include "lastcall/core/types.hpp"

// The types that the core and a workload exchange.
namespace lastcall::core {

/// A workload's index in the list that the core was given.
enum class WorkloadId : std::uint8_t {};

enum class Role : std::uint8_t {
  traffic,      ///< sends requests here. The host leaves it first, and rejoins it last
  scheduler,    ///< places work here and can move it. It can be cordoned
  local,        ///< work that only this host knows about. It is stopped once traffic has ended
  application,  ///< work that ends by itself. It is waited for as long as a hook script is, but never in a shutdown
};

struct Traits {
  std::string name;
  Role role = Role::local;
  Duration ask_delay{};                ///< a pause between `prepare` and asking items to stop
  bool undoes_without_record = false;  ///< its changes carry our name, so it can find them with no undo record
  /// How often `prepare` is repeated, to check that its change is still in place. None if it changes nothing.
  std::optional<Duration> recheck_interval{};
  /// For an undo record that is a list. It joins the state file's with one made before that file could be read.
  /// If null, the older record is kept, as it has the state from before any change of ours.
  std::string (*merge_records)(const std::string& older, const std::string& newer) = nullptr;
};

/// When a hard deadline forces items.
struct ForceTimes {
  Instant earliest;
  Instant cutoff;
  bool operator==(const ForceTimes&) const = default;

  /// For an item that takes this long from the force to its end.
  [[nodiscard]] Instant of(Duration takes) const { return std::max(earliest, cutoff - takes); }
};

/// The arguments of `prepare`, which is called again whenever they change.
struct PrepareRequest {
  DrainLevel level = DrainLevel::drain;
  DrainContext context;            ///< for messages only
  bool urgent = false;             ///< there is no time to read the state before changing it
  bool enforce = false;            ///< the host is going away, so a change that another tool reverts is made again
  bool group_deregisters = false;  ///< Auto Scaling itself takes the instance out of the group's target groups
  bool in_group = false;           ///< the instance is known to be in an Auto Scaling group
  bool may_have_work = true;       ///< false if the host is known never to have been in service
  Instant drain_began{};           ///< a new drain can follow an earlier one with no `undo` between them
  std::optional<ForceTimes> force_times{};  ///< for a server that keeps a deadline itself. None if nothing is forced
  bool operator==(const PrepareRequest&) const = default;
};

/// One thing that has to leave the host: a pod, a task, a target, a unit.
struct Item {
  std::string id;
  std::string name;
  Duration grace{};
  int wave = 0;  ///< lower waves go first
  bool askable = false;
  bool forceable = false;
  bool stop_first = false;   ///< it is asked as the drain begins, whatever the stage
  bool fixed_grace = false;  ///< a request cannot shorten its grace period
  std::optional<WallTime>
      let_finish_until{};             ///< it is not asked before this time or its force time. max() means no limit
  bool leaving = false;               ///< it has been seen stopping, so it only needs waiting for
  bool may_remain = false;            ///< it is not a failure if it is still there at the end
  std::optional<Duration> timeout{};  ///< how long it is waited for, once the earlier waves have gone
  std::optional<Duration> leave_timeout{};  ///< how long it is waited for, once it is stopping
  Duration force_margin{};                  ///< added to its grace for its force time, as for a signal that comes late
  Duration force_early{};                   ///< like `force_margin`, but it can reach into the first half of the window
  std::string blocker{};
  std::string owner{};  ///< what it is one of, where its name does not say: an ECS task's family
  bool operator==(const Item&) const = default;

  [[nodiscard]] Problem problem(std::string cause, Effect effect) const {
    return {.name = name, .cause = std::move(cause), .effect = effect, .owner = owner};
  }
  [[nodiscard]] bool let_finish(WallTime now) const { return let_finish_until && now < *let_finish_until; }
};

enum class RemovalMode : std::uint8_t { ask, force };

struct RemoveRequest {
  std::string id;
  RemovalMode mode = RemovalMode::ask;
  Duration grace{};                  ///< the item's own grace period
  std::optional<Instant> stop_by{};  ///< under a hard deadline, when its grace must end

  /// The grace period for a request that is sent at `now`: as much as fits, in whole seconds, and at least 1 s.
  [[nodiscard]] Duration grace_at(Instant now) const {
    if (!stop_by) return grace;
    return std::max<Duration>(1s, std::chrono::ceil<std::chrono::seconds>(std::min(grace, *stop_by - now)));
  }
};

/// What a drain would find in a workload now.
struct Preview {
  std::string change{};  ///< what `prepare` would do, such as "cordon Node a". Empty if nothing
  /// One with a `blocker` stays until it is forced. One that cannot be asked leaves by itself, after its `grace`.
  std::vector<Item> items{};
  std::vector<std::string> warnings{};
};

/// A workload's answer to the launch gate.
struct Readiness {
  std::optional<Wait> awaited{};
  bool registered = false;  ///< the host has been seen registered with its scheduler
  YesNo has_work = YesNo::no;
};

}  // namespace lastcall::core
