#include "lastcall/core/scripts.hpp"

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
  if (progress.todo) return true;
  if (ctx.try_start(progress.list)) ctx.emit(action::ListScripts{run.serial, plan.stage});
  const Instant limit = std::max(plan.end, *progress.list.first_start + listing_timeout);
  ctx.wake_at(limit);
  if (!ctx.reached(limit)) return false;
  const std::string why =
      progress.list.failure ? progress.list.failure->reason : "its folder could not be read in time";
  progress.todo = {Script{"*", Script::Refusal{"not run: " + why}}};
  return true;
}

/// Starts or stops the first script as needed. Returns none while it runs, and a problem with no cause if it passed.
std::optional<Problem> advance_script(StepContext& ctx, const StageRun& run, StageProgress& progress,
                                      const StagePlan& plan) {
  const Script& script = progress.todo->front();
  if (script.refusal) return Problem{.cause = script.refusal->text(), .effect = script.refusal->effect};

  ctx.wake_at(plan.end);
  const bool out_of_time = ctx.reached(plan.end);
  if (!progress.start.in_flight) {
    const auto& failure = progress.start.failure;
    if (out_of_time || progress.stopped)
      return Problem{.cause = "not run: " + (failure ? failure->reason : "its stage was out of time")};
    if (!ctx.try_start(progress.start)) return std::nullopt;
    const Duration left = plan.end - ctx.now.mono;
    ctx.emit(action::RunScript{run.serial, plan.stage, script.name, plan.context, left});
    ctx.log(plan.quiet || failure ? LogLevel::debug : LogLevel::info, "{}: started, with {} to run",
            script_name(plan.stage, script.name), roughly(left));
    return std::nullopt;
  }

  if (progress.exit && !progress.stopped) return Problem{.cause = *progress.exit ? "" : progress.exit->error().message};
  if (out_of_time && !progress.stopped) {
    progress.stopped = ctx.now.mono;
    ctx.emit(action::StopScript{run.serial});
  }
  if (!progress.stopped) return std::nullopt;
  ctx.wake_at(*progress.stopped + plan.exit_timeout);
  if (!progress.exit && !ctx.reached(*progress.stopped + plan.exit_timeout)) return std::nullopt;
  return Problem{.cause = "timed out: stopped at the end of its stage"};
}

StageProgress* progress_of(StepContext& ctx, Serial run) {
  const auto found = ctx.state.stages.find(run);
  return found == ctx.state.stages.end() ? nullptr : &found->second;
}

}  // namespace

std::string script_name(Stage stage, std::string_view file) { return fmt::format("hook {}/{}", stage, file); }

void add_problem(std::vector<Problem>& problems, Problem problem) {
  const auto known = std::ranges::find(problems, problem.name, &Problem::name);
  if (known == problems.end()) {
    problems.push_back(std::move(problem));
  } else if (problem.effect != Effect::noted || known->effect == Effect::noted) {  // a note hides nothing worse
    problem.was_forced = known->was_forced || known->effect == Effect::forced;
    *known = std::move(problem);
  }
}

void remove_problem(std::vector<Problem>& problems, std::string_view name) {
  std::erase_if(problems, [&](const Problem& problem) { return problem.name == name; });
}

Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began) {
  const Instant end = stage_end(settings, window, began, &Window::script_limit);
  return end > began ? end : began + overdue_stage_time;
}

void on(StepContext& ctx, const event::ScriptsListed& listed) {
  StageProgress* progress = progress_of(ctx, listed.run);
  if (!progress || progress->todo) return;
  if (ctx.record_result(progress->list, without_value(listed.scripts), resource_backoff))
    ctx.warn("{}; trying again", listed.scripts.error().message);
  if (listed.scripts) progress->todo.emplace(listed.scripts->begin(), listed.scripts->end());
}

void on(StepContext& ctx, const event::ScriptNotStarted& not_started) {
  StageProgress* progress = progress_of(ctx, not_started.run);
  if (!progress || !progress->start.in_flight || progress->todo->front().name != not_started.name) return;
  if (ctx.record_result(progress->start, not_started.failure, resource_backoff))
    ctx.warn("{}: {}; trying again", script_name(progress->stage, not_started.name), not_started.failure.message);
}

void on(StepContext& ctx, const event::ScriptExited& exited) {
  StageProgress* progress = progress_of(ctx, exited.run);
  if (progress && progress->start.in_flight && progress->todo->front().name == exited.name)
    progress->exit = exited.result;
}

bool run_stage(StepContext& ctx, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems) {
  if (run.finished) return true;
  const auto entry = ctx.state.stages.try_emplace(run.serial, StageProgress{.stage = plan.stage}).first;
  StageProgress& progress = entry->second;
  progress.wanted = true;
  if (!list_wait_over(ctx, run, progress, plan)) return false;

  for (; !progress.todo->empty(); progress.todo->pop_front()) {
    const std::string& file = progress.todo->front().name;
    if (run.done.contains(file)) continue;
    std::optional<Problem> problem = advance_script(ctx, run, progress, plan);
    if (!problem) return false;

    problem->name = script_name(plan.stage, file);
    problem->effect = std::min(problem->effect, plan.failure);
    const bool passed = problem->cause.empty();
    if (passed) {
      ctx.info("{}: done", problem->name);
    } else {
      ctx.log(plan.quiet ? LogLevel::debug : LogLevel::warn, "{}: {}", problem->name, problem->cause);
      add_problem(problems, *problem);
    }
    // A `launch` script is retried until it passes. Any other runs once.
    if (passed || plan.stage != Stage::launch) run.done.insert(file);
    progress.start = {};
    progress.exit.reset();
    progress.stopped.reset();
  }
  ctx.state.stages.erase(entry);
  return run.finished = true;
}

void stop_unwanted_scripts(StepContext& ctx) {
  std::erase_if(ctx.state.stages, [&](auto& entry) {
    auto& [serial, progress] = entry;
    if (progress.wanted) return false;
    if (progress.start.in_flight && !progress.exit && !progress.stopped) {
      ctx.info("{}: stopped, because its stage was cancelled",
               script_name(progress.stage, progress.todo->front().name));
      ctx.emit(action::StopScript{serial});
    }
    return true;
  });
  for (auto& [serial, progress] : ctx.state.stages) progress.wanted = false;
}

}  // namespace lastcall::core
