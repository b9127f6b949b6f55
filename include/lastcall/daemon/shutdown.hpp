#pragma once

#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/io/bus.hpp"

// A shutdown is announced twice: by logind before anything stops, and by lastcall-shutdown.service when that stops.
namespace lastcall::daemon {

/// Holds a logind delay lock whenever logind is running, and tells `on_lock` whether it has one. It never ends.
Task<> watch_logind(io::Bus& bus, EventSink& sink, std::function<void(bool)> on_lock);

Task<core::YesNo> shutdown_unit_is_active(io::Bus& bus);

/// Whether the system is shutting down, according to systemd and logind.
Task<core::YesNo> system_is_stopping(io::Bus& bus);

/// For the shutdown unit's ExecStop: the shutdown in progress. None if only the unit is being stopped.
Task<Result<std::optional<core::event::ShutdownBegan>>> shutdown_under_way(io::Bus& bus);

}  // namespace lastcall::daemon
