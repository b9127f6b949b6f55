#pragma once

#include "lastcall/core/terms.hpp"

// All that the core knows of a workload.
namespace lastcall::core {

/// A workload's place in the list that the core was given.
enum class WorkloadId : std::uint8_t {};

enum class Role : std::uint8_t {
  traffic,    ///< sends requests here. It lets go first, and comes back only once the instance is in service
  scheduler,  ///< places work here and can move it. It can be cordoned
  local,      ///< work that only this host knows. It stops once traffic has let go
};

struct Traits {
  std::string name;
  Role role = Role::local;
  Duration ask_delay{};       ///< a pause between preparing and asking
  bool signed_marks = false;  ///< its marks name their owner, so it can undo them with no record
};

/// What `prepare` is told. It is told again whenever this changes.
struct Brief {
  Reach reach = Reach::drain;
  Occasion occasion;
  bool operator==(const Brief&) const = default;
};

/// One thing that has to leave: a pod, a task, a target, a unit.
struct Item {
  std::string id;
  std::string name;
  Duration grace{};
  int wave = 0;  ///< lower waves go first
  bool askable = false;
  bool forceable = false;
  bool let_finish = false;             ///< not asked before its force time
  bool leaving = false;                ///< already on its way: there is only waiting left to do
  bool harmless = false;               ///< no failure if it is still there at the end
  std::optional<Duration> patience{};  ///< how long it is waited for, from the start of its wave
  std::string blocker{};
  bool operator==(const Item&) const = default;
};

enum class Manner : std::uint8_t { ask, force };

}  // namespace lastcall::core
