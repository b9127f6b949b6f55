#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/hook_folder.hpp"
#include "lastcall/io/process.hpp"

// A stage's hooks: the scripts in its folder, and the `[hook.NAME]` tables. All of this reads the disk.
namespace lastcall::daemon {

/// In name order, each with its options, and the reason if it will not be run.
/// It fails only if the host is short of a resource, which may pass.
Result<std::vector<core::Script>> try_list_scripts(const config::Config& config, core::Stage stage);

/// The same, with a failure as one refused script.
std::vector<core::Script> list_scripts(const config::Config& config, core::Stage stage);

/// What to run for a hook, and as whom. It fails if the user is unknown, or the program is not trusted.
Result<io::Command> command_for(const io::Path& hooks_dir, core::Stage stage, const std::string& name,
                                const core::HookOptions& options);

}  // namespace lastcall::daemon
