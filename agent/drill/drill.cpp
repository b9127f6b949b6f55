#include "lastcall/drill/drill.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "lastcall/core/notice_summary.hpp"
#include "lastcall/daemon/agent.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"
#include "lastcall/workload/holds/holds.hpp"

namespace lastcall::drill {
namespace {

using core::Stage;

class TemporaryFolder {
 public:
  explicit TemporaryFolder(io::Path path) : path_(std::move(path)) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  static Result<io::Path> make() {
    const std::string parent = io::environment("TMPDIR");
    std::string pattern = (parent.empty() ? "/tmp" : parent) + "/lastcall-drill-XXXXXX";
    if (!mkdtemp(pattern.data())) return io::system_failure("cannot make " + pattern + " (TMPDIR names another place)");
    chmod(pattern.c_str(), 0711);  // a hook with a `user` reads the status file in it
    return io::Path{pattern};
  }

 private:
  io::Path path_;
};

/// If scripts cannot run from here, as on a noexec /tmp, the drill runs without them.
void write_sample_hooks(const io::Path& hooks_dir, const Scenario& scenario) {
  const auto write = [&](Stage stage, const char* name, std::string_view body) {
    const io::Path path = daemon::stage_folder(hooks_dir, stage) / name;
    const bool written = io::make_folder(hooks_dir, 0700) && io::make_folder(path.parent_path(), 0700) &&
                         io::write_file(path, fmt::format("#!/bin/sh\n{}\n", body), 0700);
    if (written &&
        (io::file_type(path) != io::FileType::executable || !io::exists("/bin/sh") || !io::check_trust(path)))
      unlink(path.c_str());
  };
  write(Stage::launch, "10-warm-up", "echo 'filling the cache'; sleep 1");
  if (scenario.scheduler || scenario.holds) return;
  write(Stage::pre_drain, "10-refuse-work", "echo 'taking no new jobs'");
  write(Stage::drain, "10-checkpoint", "echo 'saving the running job'; sleep 2");
  write(Stage::post_drain, "10-flush-logs", "echo 'shipping the last logs'");
}

Task<io::Reply> serve_cloud(Cloud& cloud, io::Incoming request) { co_return cloud.answer(request); }

class Timeline {
 public:
  Timeline(const Scenario& scenario, const Options& options, const config::Config& config, Cloud& cloud,
           daemon::Agent& agent)
      : scenario_(scenario), options_(options), config_(config), cloud_(cloud), agent_(agent) {
    log::redirect([this](log::Level level, std::string_view text) { print_entry(level, text); });
  }
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() { log::redirect({}); }

  /// Returns whether the scenario reached its end.
  Task<bool> play(Duration window) {
    io::Fd hold;
    if (scenario_.launching) print_entry(std::nullopt, "the group launches this instance");
    for (const Step& step : scenario_.steps) {
      if (step.at > Duration{}) co_await io::sleep(began_ + step.at - io::now().mono);
      print_entry(std::nullopt, step.description);
      step.act({cloud_, agent_, window, config_, hold});
    }
    const Instant limit = io::now().mono + window + 1s;
    while (!over() && io::now().mono < limit) co_await io::sleep(20ms);
    if (cloud_.state() == "Terminating:Proceed") print_entry(std::nullopt, "the group terminates the instance");
    if (over() && core::find_notice(agent_.state().persistent, core::NoticeKind::shutdown))
      print_entry(std::nullopt, "the system powers off");
    if (scenario_.launching && cloud_.state() == "InService")
      print_entry(std::nullopt, "the group puts the instance in service");
    co_return over();
  }

 private:
  [[nodiscard]] bool over() const {
    const core::State& state = agent_.state();
    return core::phase_of(state) == scenario_.ends_in && state.stages.empty() && !cloud_.state().ends_with(":Wait");
  }

  void print_entry(std::optional<log::Level> level, std::string_view text) const {
    const Timestamp now = agent_.now();
    if (level != log::Level::debug && options_.print_entry)
      options_.print_entry({now.mono - began_, core::view(agent_.state(), now).time_left, level, text});
  }

  const Scenario& scenario_;
  const Options& options_;
  const config::Config& config_;
  Cloud& cloud_;
  daemon::Agent& agent_;
  Instant began_ = io::now().mono;
};

Task<> play_then_stop(Timeline& timeline, Duration window, io::AsyncEvent& interrupted, bool& finished,
                      io::AsyncEvent& stop) {
  co_await io::race(io::store(timeline.play(window), finished), interrupted.wait());
  stop.set();
}

}  // namespace

bool uses_key(std::string_view key) {
  return key == "agent.reserve" || key == "hooks.timeout" || key == "hooks.env" || key == "hook" ||
         key == "autoscaling.on_failure" || key == "launch.on_timeout";
}

Task<Result<report::Snapshot>> run(io::Loop& loop, const Scenario& scenario, Options options,
                                   io::AsyncEvent& interrupted) {
  const auto folder = TemporaryFolder::make();
  if (!folder) co_return folder.error();
  const TemporaryFolder cleanup{*folder};
  const Duration window = options.window.value_or(scenario.window);
  config::Config config{.state_dir = *folder / "state",
                        .run_dir = *folder / "run",
                        .hooks_dir = options.hooks.value_or(*folder / "hooks")};
  const core::Settings& given = options.settings.core;
  config.core = {.reserve = given.reserve,
                 .script_timeout = given.script_timeout,
                 .on_failure = given.on_failure,
                 .launch_timeout = window,
                 .on_launch_timeout = given.on_launch_timeout,
                 .maintenance_lead = window * 3 / 4};
  config.hook_env = options.settings.hook_env;
  if (options.hooks) config.hook_tables = options.settings.hook_tables;
  config.launch_waits_for_cloud_init = false;
  config.hook_env["LASTCALL_DRILL"] = "1";
  if (!options.hooks) write_sample_hooks(config.hooks_dir, scenario);

  Cloud cloud{window};
  if (scenario.launching) cloud.launch();
  io::Scope server{loop};
  const auto port = io::serve(server, io::Address{"127.0.0.1", 0},
                              [&](io::Incoming request) { return serve_cloud(cloud, std::move(request)); });
  if (!port) co_return port.error();
  const std::string url = fmt::format("http://127.0.0.1:{}", *port);
  // With no bus address, the agent sees neither systemd nor logind.
  workload::Clients clients{
      loop, aws::Environment{{{"AWS_EC2_METADATA_SERVICE_ENDPOINT", url}, {"AWS_ENDPOINT_URL", url}}}, ""};
  clients.http.bypass_proxies();

  workload::Workloads workloads;
  if (scenario.scheduler) workloads.push_back(make_fake_workload(*scenario.scheduler));
  if (scenario.holds) workloads.push_back(workload::holds::make_workload(loop, config));
  daemon::Agent agent{clients, config, std::move(workloads)};
  Timeline timeline{scenario, options, config, cloud, agent};
  io::AsyncEvent stop{loop};
  bool finished = false;
  co_await io::all(play_then_stop(timeline, window, interrupted, finished, stop), io::ignore_result(agent.run(stop)));
  co_await server.close();

  if (!finished)
    co_return fail(Cause::transient, "the drill was cut short while {}", report::status_line(agent.snapshot()));
  report::Snapshot end = agent.snapshot();
  if (scenario.launching && cloud.state() != "InService")
    co_return fail(Cause::transient, "the instance was not ready in time, and was abandoned");
  co_return end;
}

}  // namespace lastcall::drill
