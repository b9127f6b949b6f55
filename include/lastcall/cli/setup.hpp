#pragma once

#include "lastcall/cli/commands.hpp"
#include "lastcall/doctor/service_environment.hpp"
#include "lastcall/workload/clients.hpp"

// The configuration and the clients that a command starts from.
namespace lastcall::cli {

config::Config load_config(const Options& options);

/// Prints each error in the configuration. True if there is none.
bool accept_config(const config::Config& config);

/// Gives this process the keys, proxy and endpoints that the service has, in place of those of the caller's shell. Call
/// it before any thread starts.
doctor::ServiceEnvironment use_service_environment(const config::Config& config);

/// Clients for the real host, set up from this process's environment.
workload::Clients make_clients(io::Loop& loop);

}  // namespace lastcall::cli
