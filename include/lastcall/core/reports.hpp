#pragma once

#include "lastcall/core/turn.hpp"

// Owes each webhook its reports until they arrive or are too late. Nothing else waits on them.
namespace lastcall::core {

void on(Turn& turn, const event::Delivered& delivered);

void queue_reports(Turn& turn, Topic topic, const Occasion& occasion);
void advance_reports(Turn& turn);

}  // namespace lastcall::core
