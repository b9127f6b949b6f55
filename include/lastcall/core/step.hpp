#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/core/state.hpp"

namespace lastcall::core {

struct Decision {
  std::vector<Action> actions;
  std::optional<Instant> wake;  ///< when to send a Tick, if nothing else happens first
};

/// The state of a process that has just started. What earlier ones knew comes by the event JournalRead.
State start(Settings settings, const std::vector<Traits>& workloads, std::string boot_id, std::uint32_t seed,
            Moment now);

/// Takes in one event and decides all that is due. Once the journal is in use, save `state.facts` before carrying out
/// the actions. `now` is by the corrected clock.
Decision step(State& state, const Event& event, Moment now);

}  // namespace lastcall::core
