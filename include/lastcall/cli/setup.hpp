#pragma once

#include "lastcall/cli/commands.hpp"
#include "lastcall/workload/clients.hpp"

// The configuration and the clients that a command starts from.
namespace lastcall::cli {

config::Config load_config(const Options& options);

/// Prints each error in the configuration. True if there is none.
bool accept_config(const config::Config& config);

/// Clients for the real host, set up from this process's environment.
workload::Clients make_clients(io::Loop& loop);

}  // namespace lastcall::cli
