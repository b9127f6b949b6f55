#pragma once

#include "lastcall/io/files.hpp"

// The package's agent and the chart's share the state folder, so only the first to lock it runs.
namespace lastcall::daemon {

/// Why this agent cannot start, and what to do about it.
Failure already_running(const io::Path& state_dir);

/// Leaves the time in the state folder, as a pod has no other way to see the host's service. It writes to the disk.
void record_refused_start(const io::Path& state_dir);

/// Whether an agent outside any pod was refused the lock in the last minute. It reads the disk.
bool host_agent_is_refused(const io::Path& state_dir);

}  // namespace lastcall::daemon
