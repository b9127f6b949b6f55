#pragma once

#include <functional>

#include "lastcall/core/turn.hpp"

// The list of standing notices, and the episode that lasts while it is not empty.
namespace lastcall::core {

/// Lets a new notice stand and announces it, unless it has ended before or is already over.
void admit(Turn& turn, Notice notice);

void end_notices(Turn& turn, std::string_view why, const std::function<bool(const Notice&)>& which);

void run_notice_hooks(Turn& turn);

/// Ends the episode where no notice is left.
void close_episode(Turn& turn);

}  // namespace lastcall::core
