#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// What became of the script at the front, or none while it still runs. An empty cause means that it passed.
std::optional<Problem> fate(Turn& turn, const StageRun& run, Runner& runner, const StagePlan& plan) {
  const Script& script = runner.todo->front();
  if (script.refusal) return Problem{.cause = script.refusal->cause, .effect = script.refusal->effect};

  const bool out_of_time = turn.reached(plan.end);
  if (!runner.running) {
    if (out_of_time) return Problem{.cause = "not run: its stage was out of time"};
    const Duration left = plan.end - turn.now.mono;
    runner.running = true;
    turn.act(action::RunScript{run.serial, plan.stage, script.name, plan.occasion, left});
    turn.say(plan.quiet ? Level::debug : Level::info, "{}: started, with {} to run",
             script_name(plan.stage, script.name), roughly(left));
    return std::nullopt;
  }

  if (runner.exit && !runner.stopped) return Problem{.cause = *runner.exit ? "" : runner.exit->error().message};
  if (out_of_time && !runner.stopped) {
    runner.stopped = turn.now.mono;
    turn.act(action::StopScript{run.serial});
  }
  if (runner.stopped && (runner.exit || turn.reached(*runner.stopped + plan.linger))) {
    return Problem{.cause = "timed out: stopped at the end of its stage"};
  }
  return std::nullopt;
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

Instant closing_stage_end(const Settings& settings, const std::optional<Window>& window, Instant began) {
  constexpr Duration afterthought = 5s;
  const Instant end = stage_end(settings, window, began, &Window::last_call);
  return end > began ? end : began + afterthought;
}

void on(Turn& turn, const event::ScriptsListed& listed) {
  const auto found = turn.state.runners.find(listed.run);
  if (found != turn.state.runners.end()) found->second.todo.emplace(listed.scripts.begin(), listed.scripts.end());
}

void on(Turn& turn, const event::ScriptExited& exited) {
  const auto found = turn.state.runners.find(exited.run);
  if (found == turn.state.runners.end()) return;
  Runner& runner = found->second;
  if (runner.running && runner.todo->front().name == exited.name) runner.exit = exited.result;
}

bool run_stage(Turn& turn, StageRun& run, const StagePlan& plan, std::vector<Problem>& problems) {
  if (run.finished) return true;
  const auto [entry, fresh] = turn.state.runners.try_emplace(run.serial, Runner{.stage = plan.stage});
  Runner& runner = entry->second;
  runner.tended = true;
  if (fresh) turn.act(action::ListScripts{run.serial, plan.stage});
  if (!runner.todo) return false;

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
    runner.running = false;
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
    if (runner.running && !runner.exit && !runner.stopped) {
      turn.info("{}: stopped, as it is no longer called for", script_name(runner.stage, runner.todo->front().name));
      turn.act(action::StopScript{serial});
    }
    return true;
  });
  for (auto& [serial, runner] : turn.state.runners) runner.tended = false;
}

}  // namespace lastcall::core
