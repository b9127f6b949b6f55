#pragma once

#include "lastcall/core/turn.hpp"

// Prepares and watches each workload, and knows when one has nothing more to wait for.
namespace lastcall::core {

void on(Turn& turn, const event::Remembered& remembered);
void on(Turn& turn, const event::Prepared& prepared);
void on(Turn& turn, const event::WatchEnded& ended);

void engage_workloads(Turn& turn, const Brief& brief);
void dismiss_workloads(Turn& turn);

/// Whether every source of traffic has let go, or has failed to.
bool traffic_let_go(Turn& turn);

bool workloads_settled(Turn& turn);

/// Names each item that is still there, and each step that has not worked.
void note_leftovers(Turn& turn, std::vector<Problem>& problems);

/// Why this workload's own steps are waited for; none where they are not.
std::optional<std::string> pending_step(const WorkloadState& workload);

}  // namespace lastcall::core
