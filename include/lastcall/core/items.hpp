#pragma once

#include "lastcall/core/episode.hpp"
#include "lastcall/core/turn.hpp"

// Decides when each item is asked to leave, and when it is made to.
namespace lastcall::core {

void on(Turn& turn, const event::ItemsListed& listed);
void on(Turn& turn, const event::ItemChanged& changed);
void on(Turn& turn, const event::ItemGone& gone);
void on(Turn& turn, const event::ItemAnswered& answered);

/// `may_ask` says that the stages before this workload's turn are over. A force time does not wait for that.
void remove_items(Turn& turn, WorkloadState& workload, const std::optional<Window>& force, bool may_ask);

/// The earliest that an item is asked, in a drain that began at `began`, leaving hooks and waves aside.
Instant ask_time(const Item& item, const Traits& traits, Moment began, const std::optional<Window>& force);

/// Whether something that matters is on its way out.
bool items_leaving(const State& state);

/// Why the item is still here.
std::string holdup(const Tracked& tracked, WallTime now);

}  // namespace lastcall::core
