#pragma once

#include "lastcall/core/state.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::daemon {

/// The hook scripts that a drain would run. It reads the disk.
json::array describe_scripts(const io::Path& hooks_dir);

/// What `drain --dry-run --json` prints. `dry_runs` holds one answer for each workload.
json::Value describe_plan(const core::State& state, const std::vector<Result<std::vector<core::Item>>>& dry_runs,
                          json::array scripts, std::optional<Duration> within, Timestamp now);

}  // namespace lastcall::daemon
