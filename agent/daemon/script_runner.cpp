#include "lastcall/daemon/script_runner.hpp"

#include <csignal>

#include "lastcall/core/scripts.hpp"
#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/log.hpp"

namespace lastcall::daemon {
namespace {

/// Limits on what one script can write to the log.
constexpr std::size_t line_limit = 2048;
constexpr int max_lines = 10'000;

/// A slow log can delay a script by this many milliseconds. After that, lines are dropped.
constexpr int max_pauses = 250;

/// How long to wait for the rest of a script's output, if a child that it left behind keeps the pipe open.
constexpr Duration output_drain_timeout = 50ms;

/// How long that child's output is still logged.
constexpr Duration leftover_output_timeout = 1s;

struct Output {
  explicit Output(io::Loop& loop) : pipe(loop), ended(loop), script_ended(loop) {}
  io::Pipe pipe;
  io::AsyncEvent ended;
  io::AsyncEvent script_ended;
};

/// It keeps reading after the log's limit, so that the script neither blocks nor gets SIGPIPE.
Task<> log_output(std::shared_ptr<Output> output, std::string name) {
  std::string pending;
  int lines = 0;
  int pauses = 0;
  for (bool more = true; more;) {
    const std::string_view chunk = co_await output->pipe.read();
    more = !chunk.empty();
    if (lines < max_lines) pending += chunk;
    while (!pending.empty() && lines < max_lines) {
      const std::size_t end = pending.find('\n');
      if (more && end == std::string::npos && pending.size() < line_limit) break;
      const std::size_t length = std::min(end, line_limit);
      log::write(log::Level::info, std::string_view{pending}.substr(0, length), name);
      pending.erase(0, length + (length == end ? 1 : 0));
      if (++lines == max_lines)
        log::write(log::Level::warn, fmt::format("the rest of its output is not logged, past {} lines", max_lines),
                   name);
      if (log::congested() && ++pauses <= max_pauses) co_await io::sleep(1ms);
    }
  }
  output->ended.set();
}

Task<> until_output_timeout(std::shared_ptr<Output> output) {
  co_await output->script_ended.wait();
  co_await io::sleep(leftover_output_timeout);
}

Task<> relay_output(std::shared_ptr<Output> output, std::string name) {
  const bool ended = co_await io::race(log_output(output, name), until_output_timeout(output));
  if (!ended) output->pipe.discard_rest();
}

}  // namespace

void ScriptRunner::perform(const core::action::ListScripts& request) { scope_.spawn(list(request)); }

Task<> ScriptRunner::list(core::action::ListScripts request) {
  const std::function read = [config = config_, stage = request.stage] { return try_list_scripts(config, stage); };
  auto scripts = co_await io::in_background(scope_.loop(), read);
  sink_.feed(core::event::ScriptsListed{request.run, std::move(scripts)});
}

void ScriptRunner::perform(const core::action::RunScript& run) {
  scope_.spawn(supervise(run, running_[{run.run, run.name}] = std::make_shared<io::AsyncEvent>(scope_.loop())));
}

void ScriptRunner::perform(const core::action::StopScript& stop) {
  if (const auto found = running_.find({stop.run, stop.name}); found != running_.end()) found->second->set();
}

Task<> ScriptRunner::stop_all() {
  for (const auto& [run, stop] : running_) stop->set();
  constexpr Duration pause = 10ms;
  for (Duration waited{}; !running_.empty() && waited < core::kill_delay; waited += pause) co_await io::sleep(pause);
}

io::Environment ScriptRunner::environment_for(const core::action::RunScript& run,
                                              const std::optional<io::Account>& account) const {
  const aws::Identity self = instance_.known_identity().value_or(aws::Identity{});
  const std::string region = instance_.environment().region();
  const core::DrainContext& context = run.context;
  io::Environment variables = config_.hook_env;
  if (account) variables.try_emplace("HOME", account->home);
  if (account && !account->name.empty()) variables.insert({{"USER", account->name}, {"LOGNAME", account->name}});
  variables.merge(io::basic_environment());
  if (!region.empty() || !self.region.empty())
    variables.try_emplace("AWS_REGION", region.empty() ? self.region : region);
  if (variables.contains("AWS_REGION")) variables.try_emplace("AWS_DEFAULT_REGION", variables.at("AWS_REGION"));
  variables.try_emplace("PYTHONUNBUFFERED", "1");  // or a hook that is killed would lose its output
  variables.insert({{"LASTCALL_STAGE", std::string{name(run.stage)}},
                    {"LASTCALL_NOTICE", context.kind ? std::string{name(*context.kind)} : ""},
                    {"LASTCALL_DETAIL", context.detail},
                    {"LASTCALL_DEADLINE", context.deadline ? to_text(*context.deadline) : ""},
                    {"LASTCALL_SECONDS_LEFT", std::to_string(run.time_left / 1s)},
                    {"LASTCALL_EPISODE", context.episode},
                    {"LASTCALL_INSTANCE_ID", self.instance_id},
                    {"LASTCALL_STATUS_FILE", config_.status_file()}});
  if (context.rehearsal) variables["LASTCALL_REHEARSAL"] = "1";
  return variables;
}

Task<> ScriptRunner::until_may_start(core::Stage stage) {
  // A `notice` script does not wait for the state file: running it twice after a crash is better than running it late.
  Task<> waiting = stage == core::Stage::notice ? sink_.until_published() : sink_.until_saved();
  co_await std::move(waiting);
}

Task<Result<>> ScriptRunner::start(core::action::RunScript run, const io::AsyncEvent& stop, io::Process& process,
                                   io::Pipe& output) {
  const Instant requested_at = io::now().mono;
  // Check again, because earlier scripts may have run for an hour since the stage was listed.
  const std::function check = [folder = config_.hooks_dir, run] {
    return command_for(folder, run.stage, run.name, run.options);
  };
  Result<io::Command> command = fail(Cause::transient, "not checked");
  co_await io::all(io::store(io::in_background(scope_.loop(), check), command), until_may_start(run.stage));
  if (stop.is_set()) co_return fail(Cause::transient, "stopped");  // the cancellation may still be on its way
  if (!command) co_return Failure{command.error().cause, command.error().message_with_fix()};

  const auto waited = std::chrono::round<std::chrono::seconds>(io::now().mono - requested_at);
  run.time_left = std::max(Duration{}, run.time_left - waited);
  command->environment = environment_for(run, command->account);
  co_return process.start(*command, output, output);
}

Task<> ScriptRunner::supervise(core::action::RunScript run, std::shared_ptr<io::AsyncEvent> stop) {
  const auto output = std::make_shared<Output>(scope_.loop());
  io::Process process{scope_.loop()};
  Result<> result = fail(Cause::transient, "stopped");
  co_await io::race(io::store(start(run, *stop, process, output->pipe), result), stop->wait());
  if (result) {
    scope_.spawn(relay_output(output, core::script_name(run.stage, run.name)));
    const bool exited = co_await io::race(io::store(process.wait(), result), stop->wait());
    if (!exited) {
      process.signal_group(SIGTERM);
      // The pipe closes when the last process of the group exits, which may be after the script itself.
      co_await io::race(io::all(io::store(process.wait(), result), output->ended.wait()), io::sleep(core::kill_delay));
      process.signal_group(SIGKILL);
      result = fail(Cause::transient, "stopped");
    }
    output->script_ended.set();
    co_await output->ended.wait_for(output_drain_timeout);
  }
  std::erase_if(running_, [&](const auto& entry) { return entry.second == stop; });
  if (failed_as(result, Cause::throttled)) {
    sink_.feed(core::event::ScriptNotStarted{run.run, run.name, result.error()});
  } else {
    sink_.feed(core::event::ScriptExited{run.run, run.name, result});
  }
}

}  // namespace lastcall::daemon
