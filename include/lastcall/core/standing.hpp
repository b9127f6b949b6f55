#pragma once

#include <functional>

#include "lastcall/core/turn.hpp"

// The list of standing notices, and the episode that lasts while it is not empty.
namespace lastcall::core {

/// Lets a new notice stand and announces it, unless it has ended before or is already over.
void admit(Turn& turn, Notice notice);

enum class Ending : std::uint8_t {
  final,       ///< its source may go on serving it, which starts nothing
  may_return,  ///< if its source serves it again, it is a notice again
};

void end_notices(Turn& turn, std::string_view why, Ending ending, const std::function<bool(const Notice&)>& which);

/// Ends the notices of one kind, which may return.
void end_kind(Turn& turn, Kind kind, std::string_view why);

bool has_ended(const Facts& facts, const std::string& id);
bool seen_in_earlier_boot(const Turn& turn, const Notice& notice);

/// For a notice that its source does not name.
std::string new_notice_id(Turn& turn, Kind kind);

void run_notice_hooks(Turn& turn);

/// Ends the episode where no notice is left.
void close_episode(Turn& turn);

}  // namespace lastcall::core
