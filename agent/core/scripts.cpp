#include "lastcall/core/scripts.hpp"

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/core/problems.hpp"

namespace lastcall::core {
namespace {

/// For a host that is short of processes, descriptors or memory.
constexpr Backoff resource_backoff{100ms, 1s};

/// Even a stage with no time left waits this long for its listing, so that it can name the scripts that it skips.
constexpr Duration listing_timeout = 2s;

/// For a `notice` or `post-drain` stage that begins after its limit. The host is still up, so it is worth a try.
constexpr Duration overdue_stage_time = 5s;

/// True when the stage's scripts are known. If they cannot be listed in time, the list is one refused script named "*".
bool list_wait_over(StepContext& ctx, const StageRun& run, StageProgress& progress, const StagePlan& plan) {
  if (progress.scripts) return true;
  if (ctx.try_start(progress.list)) ctx.emit(action::ListScripts{run.serial, plan.stage});
  const Instant limit = std::max(plan.end, *progress.list.first_start + listing_timeout);
  ctx.wake_at(limit);
  if (!ctx.reached(limit)) return false;
  const std::string why =
      progress.list.failure ? progress.list.failure->reason : "its folder could not be read in time";
  progress.scripts.emplace().push_back({Script{"*", Script::Refusal{"not run: " + why}}});
  return true;
}

/// Starts or stops a script as needed. Returns none while it runs, and a problem with no cause if it passed.
std::optional<Problem> advance_script(StepContext& ctx, Serial run, ScriptProgress& progress, const StagePlan& plan) {
  const Script& script = progress.script;
  if (script.refusal) return Problem{.cause = script.refusal->text(), .effect = script.refusal->effect};

  const std::optional<Duration>& timeout = script.options.timeout;
  const Instant started = progress.start.in_flight ? progress.start.last_start : ctx.now.mono;
  const Instant end = timeout ? std::min(plan.end, started + *timeout) : plan.end;
  ctx.wake_at(end);
  const bool out_of_time = ctx.reached(end);
  if (!progress.start.in_flight) {
    const auto& failure = progress.start.failure;
    if (out_of_time || progress.stopped)
      return Problem{.cause = "not run: " + (failure ? failure->reason : "its stage was out of time")};
    if (!ctx.try_start(progress.start)) return std::nullopt;
    const Duration left = end - ctx.now.mono;
    ctx.emit(action::RunScript{run, plan.stage, script.name, script.options, plan.context, left});
    ctx.log_item(plan.quiet || failure ? LogLevel::debug : LogLevel::info, script_name(plan.stage, script.name),
                 fmt::format("started, with {} to run", roughly(left)));
    return std::nullopt;
  }

  if (progress.exit && !progress.stopped) return Problem{.cause = *progress.exit ? "" : progress.exit->error().message};
  if (out_of_time && !progress.stopped) {
    progress.stopped = ctx.now.mono;
    ctx.emit(action::StopScript{run, script.name});
  }
  if (!progress.stopped) return std::nullopt;
  ctx.wake_at(*progress.stopped + plan.exit_timeout);
  if (!progress.exit && !ctx.reached(*progress.stopped + plan.exit_timeout)) return std::nullopt;
  return Problem{.cause = end < plan.end ? "timed out: stopped after its timeout of " + to_text(timeout.value())
                                         : "timed out: stopped at the end of its stage"};
}

void finish_script(StepContext& ctx, StageRun& run, const Script& script, const StagePlan& plan, Problem problem,
                   std::vector<Problem>& problems) {
  problem.name = script_name(plan.stage, script.name);
  problem.effect = std::min(problem.effect, plan.failure);
  const bool passed = problem.cause.empty();
  if (passed) {
    ctx.log_item(LogLevel::info, problem.name, "done");
  } else {
    ctx.log_item(plan.quiet ? LogLevel::debug : LogLevel::warn, problem.name, problem.cause);
    add_problem(problems, problem);
  }
  // A `launch` script is retried until it passes. Any other runs once.
  if (passed || plan.stage != Stage::launch) run.done.insert(script.name);
  if (!script.options.notices.empty() && ctx.persistent.episode && plan.stage != Stage::resume)
    ctx.persistent.episode->ran_once.insert(problem.name);
}

/// Whether a script with `notices` has run in this episode, or is running for another notice.
bool has_had_its_run(const State& state, Stage stage, const Script& script) {
  if (script.options.notices.empty() || stage == Stage::resume) return false;
  const auto& episode = state.persistent.episode;
  if (episode && episode->ran_once.contains(script_name(stage, script.name))) return true;
  return std::ranges::any_of(state.stages, [&](const auto& entry) {
    const StageProgress& other = entry.second;
    return other.stage == stage && other.scripts &&
           std::ranges::any_of(*other.scripts, [&](const ScriptProgress& each) {
             return each.active() && each.script.name == script.name;
           });
  });
}

bool has_its_notice(const PersistentState& persistent, const StagePlan& plan, const Script& script) {
  const std::vector<NoticeKind>& kinds = script.options.notices;
  if (kinds.empty()) return true;
  // These two stages run for one notice: the new one, or the one that has ended.
  if (plan.stage == Stage::notice || plan.stage == Stage::resume)
    return plan.context.kind && std::ranges::count(kinds, *plan.context.kind) > 0;
  return any_is_active(persistent, kinds);
}

StageProgress* progress_of(StepContext& ctx, Serial run) {
  const auto found = ctx.state.stages.find(run);
  return found == ctx.state.stages.end() ? nullptr : &found->second;
}

ScriptProgress* running_script(StepContext& ctx, Serial run, const std::string& name) {
  StageProgress* stage = progress_of(ctx, run);
  if (!stage || !stage->scripts) return nullptr;
  const auto found = std::ranges::find_if(
      *stage->scripts, [&](const ScriptProgress& each) { return each.start.in_flight && each.script.name == name; });
  return found == stage->scripts->end() ? nullptr : &*found;
}

}  // namespace

std::string script_name(Stage stage, std::string_view file) { return fmt::format("hook {}/{}", stage, file); }

Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began) {
  const Instant end = stage_end(settings, window, began, &Window::script_limit);
  return end > began ? end : began + overdue_stage_time;
}

void on(StepContext& ctx, const event::ScriptsListed& listed) {
  StageProgress* progress = progress_of(ctx, listed.run);
  if (!progress || progress->scripts) return;
  if (ctx.record_result(progress->list, without_value(listed.scripts), resource_backoff))
    ctx.warn("{}; trying again", listed.scripts.error().message);
  if (!listed.scripts) return;
  progress->scripts.emplace();
  for (const Script& script : *listed.scripts) progress->scripts->push_back({script});
}

void on(StepContext& ctx, const event::ScriptNotStarted& not_started) {
  ScriptProgress* progress = running_script(ctx, not_started.run, not_started.name);
  if (!progress || !ctx.record_result(progress->start, not_started.failure, resource_backoff)) return;
  ctx.log_item(LogLevel::warn, script_name(ctx.state.stages.at(not_started.run).stage, not_started.name),
               not_started.failure.message + "; trying again");
}

void on(StepContext& ctx, const event::ScriptExited& exited) {
  if (ScriptProgress* progress = running_script(ctx, exited.run, exited.name)) progress->exit = exited.result;
}

bool run_stage(StepContext& ctx, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems) {
  if (run.finished) return true;
  const auto entry = ctx.state.stages.try_emplace(run.serial, StageProgress{.stage = plan.stage}).first;
  StageProgress& stage = entry->second;
  stage.wanted = true;
  if (!list_wait_over(ctx, run, stage, plan)) return false;

  bool all_ended = true;
  bool next_may_start = true;
  std::set<NoticeKind> skipped_for;
  for (ScriptProgress& progress : *stage.scripts) {
    const Script& script = progress.script;
    if (progress.ended || run.done.contains(script.name)) continue;
    if (!progress.active()) {
      if (!next_may_start || has_had_its_run(ctx.state, plan.stage, script)) continue;
      if (!has_its_notice(ctx.persistent, plan, script)) {
        skipped_for.insert(script.options.notices.begin(), script.options.notices.end());
        continue;
      }
    }
    if (auto result = advance_script(ctx, run.serial, progress, plan)) {
      progress.ended = true;
      finish_script(ctx, run, script, plan, std::move(*result), problems);
    } else {
      all_ended = false;
      next_may_start &= script.options.parallel && progress.start.in_flight;
    }
  }
  if (!all_ended) return false;
  ctx.state.stages.erase(entry);
  run.skipped_for.assign(skipped_for.begin(), skipped_for.end());
  return run.finished = true;
}

bool reopen_for_new_notice(StepContext& ctx, StageRun& run) {
  if (!run.finished || !any_is_active(ctx.persistent, run.skipped_for)) return false;
  run = {.serial = run.serial, .began = ctx.now, .done = run.done};
  return true;
}

void stop_unwanted_scripts(StepContext& ctx) {
  for (auto& [serial, stage] : ctx.state.stages) {
    if (stage.wanted || !stage.scripts) continue;
    for (const ScriptProgress& progress : *stage.scripts) {
      if (!progress.start.in_flight || progress.exit || progress.stopped) continue;
      ctx.log_item(LogLevel::info, script_name(stage.stage, progress.script.name),
                   "stopped, because its stage was cancelled");
      ctx.emit(action::StopScript{serial, progress.script.name});
    }
  }
  std::erase_if(ctx.state.stages, [](const auto& entry) { return !entry.second.wanted; });
  for (auto& [serial, stage] : ctx.state.stages) stage.wanted = false;
}

}  // namespace lastcall::core
