#pragma once

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/step_context.hpp"

// Runs the hook scripts of a stage in order. Each waits for those before it, except for `parallel` ones.
namespace lastcall::core {

/// From SIGTERM until a script has exited: the delay before SIGKILL, and a moment for that to work.
inline constexpr Duration script_exit_timeout = kill_delay + 100ms;

struct StagePlan {
  Stage stage = Stage::notice;
  Instant end;
  DrainContext context;
  Effect failure = Effect::failed;
  Duration exit_timeout = script_exit_timeout;  ///< how long a script that was told to stop is waited for
  bool quiet = false;                           ///< log at debug level, because this is a retry
};

void on(StepContext& ctx, const event::ScriptsListed& listed);
void on(StepContext& ctx, const event::ScriptNotStarted& not_started);
void on(StepContext& ctx, const event::ScriptExited& exited);

/// Advances the run, and returns true when it has finished. Call it on every step until then, or its scripts are
/// stopped.
bool run_stage(StepContext& ctx, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems);

/// Reopens a finished run if it skipped a script for want of a notice that is now active.
bool reopen_for_new_notice(StepContext& ctx, StageRun& run);

void stop_unwanted_scripts(StepContext& ctx);

/// When a stage that may use the whole window ends. It gets a moment even if the window is over.
Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began);

/// "hook drain/10-save"
std::string script_name(Stage stage, std::string_view file);

}  // namespace lastcall::core
