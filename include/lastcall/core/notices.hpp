#pragma once

#include "lastcall/core/turn.hpp"

// The notices machine: when a notice begins, when it is the same one again, and when it ends.
namespace lastcall::core {

void on(Turn& turn, const event::Identified& identified);
void on(Turn& turn, const event::Woke& woke);
void on(Turn& turn, const event::SpotPolled& polled);
void on(Turn& turn, const event::TargetPolled& polled);
void on(Turn& turn, const event::RebalancePolled& polled);
void on(Turn& turn, const event::MaintenancePolled& polled);
void on(Turn& turn, const event::ShutdownBegan& began);
void on(Turn& turn, const event::ShutdownCancelled& cancelled);
void on(Turn& turn, const event::DrainRequested& requested);
void on(Turn& turn, const event::ResumeRequested& requested);

void advance_notices(Turn& turn);

/// Whether each source has answered since this process started, or has had a moment to.
bool sources_heard(Turn& turn);

/// Why `lastcall resume` would be refused now, if it would.
std::optional<std::string> resume_refusal(const Facts& facts);

}  // namespace lastcall::core
