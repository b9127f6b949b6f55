#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::units {

inline constexpr const char* workload_name = "systemd";

struct Settings {
  std::vector<std::string> patterns;
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(io::Bus& bus, Settings settings);

/// Each unit's stop timeout, cached so that it is read only once.
using StopTimeouts = std::map<std::string, Duration>;

/// The matching units that have not stopped.
Task<Result<std::vector<core::Item>>> running_units(io::Bus& bus, const Settings& settings, StopTimeouts& timeouts);

}  // namespace lastcall::workload::units
