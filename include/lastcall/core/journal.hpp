#pragma once

#include "lastcall/core/turn.hpp"

// Decides whether the journal is this instance's, and when to act on it.
//
// A journal of this boot is ours. One of another boot may have been copied here in an image, so nothing rests on it
// until its instance id has matched. Meanwhile the agent works from what it sees, and the two are joined later.
namespace lastcall::core {

void on(Turn& turn, const event::Identified& identified);
void on(Turn& turn, const event::JournalRead& read);

/// Whether the event is a poll that must not count yet, as the journal may say that its notice has ended.
bool waits_for_journal(Turn& turn, const Event& event);

/// Takes the journal into use once its owner is known. Gives the polls that must then be taken in again.
std::vector<Event> advance_journal(Turn& turn);

/// Why the journal is not in use, if it is not.
std::optional<std::string> journal_warning(const State& state);

}  // namespace lastcall::core
