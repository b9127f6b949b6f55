#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/core/state.hpp"

namespace lastcall::core {

struct Decision {
  std::vector<Action> actions;
  std::optional<Instant> wake;  ///< when to send a Tick, if nothing else happens first
};

/// The state of a process that has just started. The saved state comes later, in the event StateFileRead.
State start(Settings settings, const std::vector<Traits>& workloads, std::string boot_id, std::uint32_t seed,
            Timestamp now);

/// Applies one event, and returns every action that is now due. `now` is by the corrected clock. Once the state file is
/// in use, save `state.persistent` before carrying out the actions.
Decision step(State& state, const Event& event, Timestamp now);

}  // namespace lastcall::core
