#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/bus.hpp"
#include "lastcall/io/process.hpp"

namespace lastcall::doctor {

/// The variables that systemd gives the service at its next start.
struct ServiceEnvironment {
  bool found = false;  ///< there is a service or an environment file
  io::Environment variables{};
  std::vector<std::string> problems{};
};

/// With the default configuration it asks systemd, so drop-ins count. Otherwise it reads the file beside the
/// configuration.
Task<ServiceEnvironment> read_service_environment(io::Bus& bus, config::Source source);

}  // namespace lastcall::doctor
