#pragma once

#include "lastcall/core/turn.hpp"

// When a notice begins, when it is the same one again, and when it ends. docs/architecture.md lists every way.
namespace lastcall::core {

void on(Turn& turn, const event::Woke& woke);
void on(Turn& turn, const event::SpotPolled& polled);
void on(Turn& turn, const event::TargetPolled& polled);
void on(Turn& turn, const event::RebalancePolled& polled);
void on(Turn& turn, const event::MaintenancePolled& polled);
void on(Turn& turn, const event::ShutdownBegan& began);
void on(Turn& turn, const event::ShutdownCancelled& cancelled);
void on(Turn& turn, const event::ShutdownChecked& checked);
void on(Turn& turn, const event::DrainRequested& requested);
void on(Turn& turn, const event::ResumeRequested& requested);

void advance_notices(Turn& turn);

// The parts of `advance_notices` that live beside their notice's events.
void advance_spot(Turn& turn);
void advance_maintenance(Turn& turn);
void advance_shutdown(Turn& turn);

/// Whether each source has answered since the journal came into use, or has had a moment to.
bool wait_for_sources(Turn& turn);

/// Why `lastcall resume` would be refused now, if it would.
std::optional<std::string> resume_refusal(const State& state);

}  // namespace lastcall::core
