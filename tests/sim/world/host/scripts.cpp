#include "world/host/scripts.hpp"

#include <algorithm>
#include <csignal>

namespace lastcall::sim {

Script& Scripts::add(core::Stage stage, std::string name, Duration takes) {
  Script& script = installed.emplace_back(Script{stage, std::move(name), takes});
  disk_.files[script.path()] = {.executable = true};
  return script;
}

void Scripts::exhaust_processes(Duration length) {
  timeline_.trace("**", "fork fails for {}", roughly(length));
  exhausted_until = std::max(exhausted_until, timeline_.now() + length);
}

Result<ScriptRun*> Scripts::start(const io::Command& command) {
  if (timeline_.now() < exhausted_until) return io::system_failure("cannot start a process", EAGAIN);
  const auto script = std::ranges::find(installed, command.program.native(), &Script::path);
  if (script == installed.end()) return io::system_failure(command.program.native(), ENOENT);
  timeline_.record({Op::run_script, script->title(), timeline_.now()});
  ScriptRun& run = runs.emplace_back(ScriptRun{*script, command.environment, timeline_.now()});
  exit_after(script->takes, run,
             script->fails ? fail(Cause::transient, "ended with exit status 1") : Result<>{success});
  return &run;
}

void Scripts::exit_after(Duration delay, ScriptRun& run, Result<> result) {
  timeline_.after(delay, [&run, result = std::move(result)] {
    if (run.exit) return;
    run.exit = result;
    if (run.on_exit) run.on_exit();
  });
}

void Scripts::signal(ScriptRun& run, int signal) {
  if (run.exit) return;
  if (signal == SIGTERM) timeline_.record({Op::stop_script, run.script.title(), timeline_.now()});
  if (signal == SIGKILL || !run.script.ignores_sigterm)
    exit_after(1ms, run, fail(Cause::transient, "killed by signal {}", signal));
}

void Scripts::kill_all() {
  for (ScriptRun& run : runs) {
    if (!run.exit) run.exit = fail(Cause::transient, "killed with the agent");
  }
}

}  // namespace lastcall::sim
