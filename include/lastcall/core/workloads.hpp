#pragma once

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/step_context.hpp"

// Prepares and watches each workload, and knows when one has nothing left to wait for.
namespace lastcall::core {

void on(StepContext& ctx, const event::UndoRecorded& recorded);
void on(StepContext& ctx, const event::Prepared& prepared);
void on(StepContext& ctx, const event::ProblemSeen& seen);
void on(StepContext& ctx, const event::WatchEnded& ended);

void prepare_and_watch(StepContext& ctx, const PrepareRequest& request, const std::optional<Window>& force_window);
void cancel_workloads(StepContext& ctx);

/// True when no load balancer sends requests here, or deregistration has failed.
bool traffic_wait_over(StepContext& ctx);

/// True when each workload is prepared and has no items left, or has timed out.
bool workloads_wait_over(StepContext& ctx);

/// Adds a problem for each item that is still there, and for each step that has not worked.
void add_leftovers(StepContext& ctx, std::vector<Problem>& problems);

/// Why this workload's `prepare` or `watch` is still waited for. None if neither is.
std::optional<std::string> pending_step(const WorkloadState& workload);

/// What another tool has reverted, if the agent is leaving it reverted.
std::optional<std::string> reverted_change(const WorkloadState& workload);

}  // namespace lastcall::core
