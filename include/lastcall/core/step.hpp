#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/core/state.hpp"

namespace lastcall::core {

struct Decision {
  std::vector<Action> actions;
  std::optional<Instant> wake;  ///< when to send a Tick, if nothing else happens first
};

/// The state of a process that has just started. `facts` come from the journal, or are empty.
State start(Settings settings, const std::vector<Traits>& workloads, Facts facts, std::uint32_t seed, Instant now);

/// Takes in one event and decides all that is due. Save `state.facts` before carrying out the actions.
Decision step(State& state, const Event& event, Moment now);

}  // namespace lastcall::core
