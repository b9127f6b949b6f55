#include "lastcall/drill/drill.hpp"

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"
#include "lastcall/cli/signals.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/report/status_text.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::cli {
namespace {

using report::Colour;

void print_entry(const drill::TimelineEntry& entry) {
  const auto seconds = [](Duration duration) {
    return fmt::format("{:.1f}s", std::chrono::duration<double>{duration}.count());
  };
  const std::string times =
      fmt::format("{:>6} {:>7}  ", seconds(entry.elapsed), entry.time_left ? seconds(*entry.time_left) : "");
  if (!entry.level) return print(terminal().row(times, fmt::format(">> {}", entry.text), Colour::bold));
  print(terminal().row(times, entry.text, entry.level == log::Level::info ? Colour::plain : Colour::yellow));
}

void print_heading(const drill::Scenario& scenario, const drill::Options& options, const std::string& warning) {
  print(terminal().row("", fmt::format("Drill: {}.", scenario.summary), Colour::bold));
  print(terminal().row("", fmt::format("The agent is real. The cloud (>>) is built in, and allows only {}.",
                                       to_text(options.window.value_or(scenario.window)))));
  if (!warning.empty()) print(terminal().row("", warning, Colour::yellow));
  print("\n" + terminal().paint(Colour::dim, "  time    left") + "\n");
}

/// A drill reads no configuration unless it is given one. False if that is bad.
bool use_settings(const Options& options, drill::Options& plan) {
  const config::Source source{options.config_file, options.overrides};
  plan.settings = source.file ? config::load(workload::config_keys(), source)
                              : config::from_overrides(workload::config_keys(), source.overrides);
  if (!accept_config(plan.settings)) return false;
  std::vector<std::string> unused;
  for (const auto& [key, origin] : plan.settings.origins) {
    if (key == "hook" && !options.hooks) {
      print_error("the [hook.NAME] tables are not used, as a drill runs your hooks only with --hooks");
    } else if (!drill::uses_key(key)) {
      unused.push_back(key);
    }
  }
  if (!unused.empty())
    print_error(
        fmt::format("a drill has its own cloud, folders and workloads, so it does not use {}. `lastcall drain --as` "
                    "rehearses with every setting",
                    io::join(unused, ", ")));
  return true;
}

/// This host's own scripts must not run without their options, above all their `user`.
void add_hosts_hook_tables(drill::Options& plan) {
  config::Config host = config::load(workload::config_keys(), {});
  std::error_code error;
  if (std::filesystem::equivalent(host.hooks_dir, plan.hooks.value(), error))
    plan.settings.hook_tables.merge(host.hook_tables);
}

Result<> check_hooks_folder(const io::Path& folder, config::Config config) {
  config.hooks_dir = folder;
  if (io::file_type(folder) != io::FileType::folder) return fail(Cause::absent, "{} is not a folder", folder.native());
  for (const daemon::MisplacedHook& hook : daemon::find_misplaced_hooks(folder)) print_error(hook.message());
  const auto has_scripts = [&](core::Stage stage) { return !daemon::list_scripts(config, stage).empty(); };
  if (std::ranges::any_of(all_of<core::Stage>(), has_scripts)) return success;
  return fail(Cause::absent, "{} has no hook script; each goes in a stage's folder, such as {}", folder.native(),
              daemon::stage_folder(folder, core::Stage::drain).native());
}

}  // namespace

Exit drill(const Options& options) {
  const auto& scenarios = drill::scenarios();
  const auto scenario = std::ranges::find(scenarios, io::lower(options.scenario), &drill::Scenario::name);
  if (scenario == scenarios.end()) {
    std::vector<std::string_view> known;
    std::ranges::transform(scenarios, std::back_inserter(known), &drill::Scenario::name);
    return print_error(fmt::format("there is no drill {}; choose from {}", options.scenario, fmt::join(known, ", ")),
                       Exit::usage);
  }

  drill::Options plan{.window = options.within};
  if (!use_settings(options, plan)) return Exit::usage;
  std::string warning;
  if (options.hooks) {
    std::error_code error;
    plan.hooks = std::filesystem::absolute(*options.hooks, error);
    if (!options.config_file) add_hosts_hook_tables(plan);
    if (const auto usable = check_hooks_folder(*plan.hooks, plan.settings); !usable)
      return print_error("--hooks: " + usable.error().message, Exit::usage);
    warning = fmt::format("The hooks in {}{} really run, with LASTCALL_DRILL=1.", plan.hooks->native(),
                          plan.settings.hook_tables.empty() ? "" : " and the configuration");
  }
  if (!options.json) {
    plan.print_entry = print_entry;
    print_heading(*scenario, plan, warning);
  } else if (!warning.empty()) {
    print_error(warning);
  }

  ignore_stray_signals();
  // A drill must not report to systemd.
  unsetenv("NOTIFY_SOCKET");  // NOLINT(concurrency-mt-unsafe): no thread has started
  io::Loop loop{1};
  io::AsyncEvent stop{loop};
  const SignalHandler on_stop{loop, {SIGTERM, SIGINT, SIGHUP, SIGQUIT}, [&] { stop.set(); }};
  const auto end = io::block_on(loop, drill::run(loop, *scenario, plan, stop));
  if (!end) return print_error(end.error().message);
  const json::Value status = report::to_json(*end);
  if (options.json) {
    print_json(status);
  } else if (const std::string outcome = report::render_outcome(status, terminal()); !outcome.empty()) {
    print("\n" + outcome);
  }
  return end->view.episode && end->view.episode->outcome == core::Outcome::incomplete ? Exit::failed : Exit::good;
}

}  // namespace lastcall::cli
