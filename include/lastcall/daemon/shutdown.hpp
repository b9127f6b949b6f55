#pragma once

#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/io/bus.hpp"

// A shutdown is heard twice: from logind, before anything stops, and from lastcall-shutdown.service as that stops.
namespace lastcall::daemon {

/// Holds a logind delay lock whenever there is a logind to give one. It never ends.
Task<> watch_logind(io::Bus& bus, EventSink& sink);

/// Whether the system is on its way down, by systemd and logind.
Task<core::YesNo> system_is_stopping(io::Bus& bus);

/// For the unit's stop: the shutdown under way, or none where only the unit is being stopped.
Task<Result<std::optional<core::event::ShutdownBegan>>> shutdown_under_way(io::Bus& bus);

}  // namespace lastcall::daemon
