#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// For a host that is short of processes, descriptors or memory.
constexpr Backoff resource_backoff{100ms, 1s};

/// A stage that has no time left still waits this long to learn which scripts it would have run.
constexpr Duration listing_timeout = 2s;

/// Over when the stage's scripts are known. Where they cannot be listed in time, one problem stands in for them.
bool wait_for_list(Turn& turn, const StageRun& run, Runner& runner, const StagePlan& plan) {
  if (runner.todo) return true;
  if (turn.begin(runner.list)) turn.act(action::ListScripts{run.serial, plan.stage});
  const Instant limit = std::max(plan.end, *runner.list.first_start + listing_timeout);
  turn.wake_at(limit);
  if (!turn.reached(limit)) return false;
  const std::string why = runner.list.failure ? runner.list.failure->reason : "its folder could not be read in time";
  runner.todo = {Script{"*", Problem{.cause = "not run: " + why}}};
  return true;
}

/// What became of the script at the front, or none while it still runs. An empty cause means that it passed.
std::optional<Problem> fate(Turn& turn, const StageRun& run, Runner& runner, const StagePlan& plan) {
  const Script& script = runner.todo->front();
  if (script.refusal) return Problem{.cause = script.refusal->cause, .effect = script.refusal->effect};

  turn.wake_at(plan.end);
  const bool out_of_time = turn.reached(plan.end);
  if (!runner.start.busy) {
    const auto& failure = runner.start.failure;
    if (out_of_time || runner.stopped)
      return Problem{.cause = "not run: " + (failure ? failure->reason : "its stage was out of time")};
    if (!turn.begin(runner.start)) return std::nullopt;
    const Duration left = plan.end - turn.now.mono;
    turn.act(action::RunScript{run.serial, plan.stage, script.name, plan.occasion, left});
    turn.say(plan.quiet || failure ? Level::debug : Level::info, "{}: started, with {} to run",
             script_name(plan.stage, script.name), roughly(left));
    return std::nullopt;
  }

  if (runner.exit && !runner.stopped) return Problem{.cause = *runner.exit ? "" : runner.exit->error().message};
  if (out_of_time && !runner.stopped) {
    runner.stopped = turn.now.mono;
    turn.act(action::StopScript{run.serial});
  }
  if (!runner.stopped) return std::nullopt;
  turn.wake_at(*runner.stopped + plan.linger);
  if (!runner.exit && !turn.reached(*runner.stopped + plan.linger)) return std::nullopt;
  return Problem{.cause = "timed out: stopped at the end of its stage"};
}

Runner* runner_of(Turn& turn, Serial run) {
  const auto found = turn.state.runners.find(run);
  return found == turn.state.runners.end() ? nullptr : &found->second;
}

}  // namespace

std::string script_name(Stage stage, std::string_view file) { return fmt::format("hook {}/{}", stage, file); }

void note(std::vector<Problem>& problems, Problem problem) {
  const auto known = std::ranges::find(problems, problem.name, &Problem::name);
  if (known == problems.end()) {
    problems.push_back(std::move(problem));
  } else {
    *known = std::move(problem);
  }
}

void forget(std::vector<Problem>& problems, std::string_view name) {
  std::erase_if(problems, [&](const Problem& problem) { return problem.name == name; });
}

Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began) {
  constexpr Duration afterthought = 5s;
  const Instant end = stage_end(settings, window, began, &Window::last_call);
  return end > began ? end : began + afterthought;
}

void on(Turn& turn, const event::ScriptsListed& listed) {
  Runner* runner = runner_of(turn, listed.run);
  if (!runner || runner->todo) return;
  if (turn.settle(runner->list, without_value(listed.scripts), resource_backoff))
    turn.warn("{}; trying again", listed.scripts.error().message);
  if (listed.scripts) runner->todo.emplace(listed.scripts->begin(), listed.scripts->end());
}

void on(Turn& turn, const event::ScriptNotStarted& not_started) {
  Runner* runner = runner_of(turn, not_started.run);
  if (!runner || !runner->start.busy || runner->todo->front().name != not_started.name) return;
  if (turn.settle(runner->start, not_started.failure, resource_backoff))
    turn.warn("{}: {}; trying again", script_name(runner->stage, not_started.name), not_started.failure.message);
}

void on(Turn& turn, const event::ScriptExited& exited) {
  Runner* runner = runner_of(turn, exited.run);
  if (runner && runner->start.busy && runner->todo->front().name == exited.name) runner->exit = exited.result;
}

bool run_stage(Turn& turn, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems) {
  if (run.finished) return true;
  const auto entry = turn.state.runners.try_emplace(run.serial, Runner{.stage = plan.stage}).first;
  Runner& runner = entry->second;
  runner.tended = true;
  if (!wait_for_list(turn, run, runner, plan)) return false;

  for (; !runner.todo->empty(); runner.todo->pop_front()) {
    const std::string& file = runner.todo->front().name;
    if (run.done.contains(file)) continue;
    std::optional<Problem> problem = fate(turn, run, runner, plan);
    if (!problem) return false;

    problem->name = script_name(plan.stage, file);
    problem->effect = std::min(problem->effect, plan.failure);
    const bool passed = problem->cause.empty();
    if (passed) {
      turn.info("{}: done", problem->name);
    } else {
      turn.say(plan.quiet ? Level::debug : Level::warn, "{}: {}", problem->name, problem->cause);
      note(problems, *problem);
    }
    // A launch hook is tried until it passes; every other runs once.
    if (passed || plan.stage != Stage::launch) run.done.insert(file);
    runner.start = {};
    runner.exit.reset();
    runner.stopped.reset();
  }
  turn.state.runners.erase(entry);
  return run.finished = true;
}

void stop_untended_scripts(Turn& turn) {
  std::erase_if(turn.state.runners, [&](auto& entry) {
    auto& [serial, runner] = entry;
    if (runner.tended) return false;
    if (runner.start.busy && !runner.exit && !runner.stopped) {
      turn.info("{}: stopped, as it is no longer called for", script_name(runner.stage, runner.todo->front().name));
      turn.act(action::StopScript{serial});
    }
    return true;
  });
  for (auto& [serial, runner] : turn.state.runners) runner.tended = false;
}

}  // namespace lastcall::core
