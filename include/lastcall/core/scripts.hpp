#pragma once

#include "lastcall/core/episode.hpp"
#include "lastcall/core/turn.hpp"

// Runs the hook scripts of a stage, one after another.
namespace lastcall::core {

struct StagePlan {
  Stage stage = Stage::notice;
  Instant end;
  Occasion occasion;
  Effect failure = Effect::failed;
  Duration linger = kill_delay + 100ms;  ///< how long a script that was told to stop is waited for
  bool quiet = false;                    ///< a repeat of what the log has already said
};

void on(Turn& turn, const event::ScriptsListed& listed);
void on(Turn& turn, const event::ScriptNotStarted& not_started);
void on(Turn& turn, const event::ScriptExited& exited);

/// Moves the run along, and says whether it has finished. A run must be given to this on every step until then.
bool run_stage(Turn& turn, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems);

void stop_untended_scripts(Turn& turn);

/// The end of a stage that may use the whole window, and that gets a moment even where the window has closed.
Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began);

/// "hook drain/10-save"
std::string script_name(Stage stage, std::string_view file);

/// Adds a problem, in place of any under the same name.
void note(std::vector<Problem>& problems, Problem problem);
void forget(std::vector<Problem>& problems, std::string_view name);

}  // namespace lastcall::core
