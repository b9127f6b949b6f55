#pragma once

#include "lastcall/core/episode.hpp"
#include "lastcall/core/turn.hpp"

// Prepares and watches each workload, and knows when one has nothing more to wait for.
// A `wait_for_` function says whether its wait is over. If not, it asks for a step at the time that will end it.
namespace lastcall::core {

void on(Turn& turn, const event::Remembered& remembered);
void on(Turn& turn, const event::Prepared& prepared);
void on(Turn& turn, const event::ProblemSeen& seen);
void on(Turn& turn, const event::WatchEnded& ended);

void engage_workloads(Turn& turn, const PrepareRequest& request, const std::optional<Window>& force);
void dismiss_workloads(Turn& turn);

/// Over when no load balancer sends requests here, or leaving them has failed.
bool wait_for_traffic(Turn& turn);

/// Over when each workload is prepared and seen to be empty, or is no longer waited for.
bool wait_for_workloads(Turn& turn);

/// Whether an item that matters is still there.
bool has_items(const State& state);

/// Names each item that is still there, and each step that has not worked.
void note_leftovers(Turn& turn, std::vector<Problem>& problems);

/// Why this workload's own steps are waited for; none where they are not.
std::optional<std::string> pending_step(const WorkloadState& workload);

/// How another tool has reverted this workload's change, on a host where it is not made again.
std::optional<std::string> reverted_change(const WorkloadState& workload);

}  // namespace lastcall::core
