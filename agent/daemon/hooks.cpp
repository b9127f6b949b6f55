#include "lastcall/daemon/hooks.hpp"

#include <unistd.h>

#include "lastcall/core/scripts.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

constexpr std::size_t line_limit = 2048;
constexpr int most_lines = 10'000;

/// A log that is slow may cost a script this many milliseconds. After that it loses lines.
constexpr int most_pauses = 250;

/// How long the last of a script's output is waited for, where a child that it left holds the pipe open.
constexpr Duration output_patience = 50ms;

/// How long it is still logged after that.
constexpr Duration leftover_output_timeout = 1s;

struct Output {
  explicit Output(io::Loop& loop) : pipe(loop), ended(loop), script_ended(loop) {}
  io::Pipe pipe;
  io::Flag ended;
  io::Flag script_ended;
};

/// Reads on past what is logged, so that the script neither blocks nor gets SIGPIPE.
Task<> log_output(std::shared_ptr<Output> output, std::string name) {
  std::string pending;
  int lines = 0;
  int pauses = 0;
  for (bool more = true; more;) {
    const std::string_view chunk = co_await output->pipe.read();
    more = !chunk.empty();
    if (lines < most_lines) pending += chunk;
    while (!pending.empty() && lines < most_lines) {
      const std::size_t end = pending.find('\n');
      if (more && end == std::string::npos && pending.size() < line_limit) break;
      const std::size_t length = std::min(end, line_limit);
      log::info("{}: {}", name, std::string_view{pending}.substr(0, length));
      pending.erase(0, length + (length == end ? 1 : 0));
      if (++lines == most_lines) log::warn("{}: the rest of its output is not logged, past {} lines", name, most_lines);
      if (log::congested() && ++pauses <= most_pauses) co_await io::sleep(1ms);
    }
  }
  output->ended.set();
}

Task<> until_abandoned(std::shared_ptr<Output> output) {
  co_await output->script_ended.wait();
  co_await io::sleep(leftover_output_timeout);
}

Task<> relay(std::shared_ptr<Output> output, std::string name) {
  const bool ended = co_await io::race(log_output(output, name), until_abandoned(output));
  if (!ended) output->pipe.discard_rest();
}

std::optional<core::Problem> refusal_of(const io::Path& path) {
  std::error_code ignored;
  if (io::exists(path) && (!is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0)) {
    return core::Problem{.cause = fmt::format("skipped: not executable; mend with: chmod +x {}", io::shell_quote(path)),
                         .effect = core::Effect::noted};
  }
  for (const io::Path& part : {path.parent_path(), path}) {
    if (const auto trusted = io::check_trust(part); !trusted) return core::Problem{.cause = trusted.error().message};
  }
  return std::nullopt;
}

/// Fails only for a shortage that may pass.
Result<std::vector<core::Script>> try_list_scripts(const io::Path& folder) {
  const auto names = io::list_folder(folder);
  std::vector<core::Script> scripts;
  if (failed_as(names, Cause::absent)) return scripts;
  if (failed_as(names, Cause::throttled)) return names.error();
  if (!names) return std::vector<core::Script>{{"*", core::Problem{.cause = names.error().message}}};
  for (const std::string& name : *names) {
    std::error_code ignored;
    if (!is_directory(folder / name, ignored)) scripts.push_back({name, refusal_of(folder / name)});
  }
  return scripts;
}

}  // namespace

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage) { return hooks_dir / fmt::format("{}.d", stage); }

std::vector<core::Script> list_scripts(const io::Path& hooks_dir, core::Stage stage) {
  const auto scripts = try_list_scripts(stage_folder(hooks_dir, stage));
  return scripts ? *scripts : std::vector<core::Script>{{"*", core::Problem{.cause = scripts.error().message}}};
}

void Hooks::perform(const core::action::ListScripts& request) { scope_.spawn(list(request)); }

Task<> Hooks::list(core::action::ListScripts request) {
  const std::function read = [folder = stage_folder(host_.config.hooks_dir, request.stage)] {
    return try_list_scripts(folder);
  };
  auto scripts = co_await io::in_background(host_.loop, read);
  sink_.feed(core::event::ScriptsListed{request.run, std::move(scripts)});
}

void Hooks::perform(const core::action::RunScript& run) {
  scope_.spawn(supervise(run, running_[run.run] = std::make_shared<io::Flag>(host_.loop)));
}

void Hooks::perform(const core::action::StopScript& stop) {
  if (running_.contains(stop.run)) running_.at(stop.run)->set();
}

Task<> Hooks::stop_all() {
  for (const auto& [run, stop] : running_) stop->set();
  constexpr Duration pause = 10ms;
  for (Duration waited{}; !running_.empty() && waited < core::kill_delay; waited += pause) co_await io::sleep(pause);
}

io::Environment Hooks::environment_for(const core::action::RunScript& run) const {
  const aws::Identity self = host_.instance.known_identity().value_or(aws::Identity{});
  const std::string region = host_.instance.environment().region();
  const core::Occasion& occasion = run.occasion;
  io::Environment variables = host_.config.hook_env;
  variables.merge(io::basic_environment());
  if (!region.empty() || !self.region.empty())
    variables.try_emplace("AWS_REGION", region.empty() ? self.region : region);
  variables.insert({{"LASTCALL_STAGE", std::string{name(run.stage)}},
                    {"LASTCALL_NOTICE", occasion.kind ? std::string{name(*occasion.kind)} : ""},
                    {"LASTCALL_DETAIL", occasion.detail},
                    {"LASTCALL_DEADLINE", occasion.deadline ? to_text(*occasion.deadline) : ""},
                    {"LASTCALL_SECONDS_LEFT", std::to_string(run.time_left / 1s)},
                    {"LASTCALL_EPISODE", occasion.episode},
                    {"LASTCALL_INSTANCE_ID", self.instance_id},
                    {"LASTCALL_STATUS_FILE", host_.config.status_file()}});
  if (drill_) variables["LASTCALL_DRILL"] = "1";
  return variables;
}

Task<> Hooks::check_before_start(core::action::RunScript run, Result<>& trusted) {
  // Running a `notice` script again after a crash does less harm than running it late.
  Task<> waiting = run.stage == core::Stage::notice ? sink_.until_published() : sink_.until_saved();
  co_await std::move(waiting);
  // Earlier scripts may have taken an hour since the folder was listed.
  const std::function check = [path = stage_folder(host_.config.hooks_dir, run.stage) / run.name] {
    return io::check_trust(path);
  };
  trusted = co_await io::in_background(host_.loop, check);
}

Task<> Hooks::supervise(core::action::RunScript run, std::shared_ptr<io::Flag> stop) {
  const Instant ordered = io::now().mono;
  Result<> result = success;
  co_await io::race(check_before_start(run, result), stop->wait());
  if (stop->is_set()) result = fail(Cause::transient, "stopped");
  run.time_left =
      std::max(Duration{}, run.time_left - std::chrono::round<std::chrono::seconds>(io::now().mono - ordered));

  const io::Command command{stage_folder(host_.config.hooks_dir, run.stage) / run.name, {}, environment_for(run)};
  const auto output = std::make_shared<Output>(host_.loop);
  io::Process process{host_.loop};
  if (result) result = process.start(command, output->pipe, output->pipe);
  if (result) {
    scope_.spawn(relay(output, core::script_name(run.stage, run.name)));
    const bool exited = co_await io::race(io::store(process.wait(), result), stop->wait());
    if (!exited) {
      process.signal_group(SIGTERM);
      // The pipe closes when the last of the group has gone, which may be after the script itself.
      co_await io::race(io::all(io::store(process.wait(), result), output->ended.wait()), io::sleep(core::kill_delay));
      process.signal_group(SIGKILL);
      result = fail(Cause::transient, "stopped");
    }
    output->script_ended.set();
    co_await io::race(output->ended.wait(), io::sleep(output_patience));
  }
  std::erase_if(running_, [&](const auto& entry) { return entry.second == stop; });
  if (failed_as(result, Cause::throttled)) {
    sink_.feed(core::event::ScriptNotStarted{run.run, run.name, result.error()});
  } else {
    sink_.feed(core::event::ScriptExited{run.run, run.name, result});
  }
}

}  // namespace lastcall::daemon
