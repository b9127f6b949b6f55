#pragma once

#include "lastcall/core/state.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::daemon {

/// What `drain --dry-run --json` prints. `surveys` holds one answer for each workload.
json::Value describe_plan(const core::State& state, const std::vector<Result<std::vector<core::Item>>>& surveys,
                          const io::Path& hooks_dir, std::optional<Duration> within);

}  // namespace lastcall::daemon
