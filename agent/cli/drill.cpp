#include "lastcall/drill/drill.hpp"

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/signals.hpp"
#include "lastcall/io/text.hpp"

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

}  // namespace

Exit drill(const Options& options) {
  const auto& scenarios = drill::scenarios();
  const auto scenario = std::ranges::find(scenarios, io::lower(options.scenario), &drill::Scenario::name);
  if (scenario == scenarios.end()) {
    std::vector<std::string> known;
    std::ranges::transform(scenarios, std::back_inserter(known),
                           [](const drill::Scenario& each) { return std::string{each.name}; });
    return print_error(fmt::format("there is no drill {}; choose from {}", options.scenario, io::join(known, ", ")),
                       Exit::usage);
  }

  drill::Options plan{.window = options.within};
  std::string warning;
  if (options.hooks) {
    std::error_code error;
    plan.hooks = std::filesystem::absolute(*options.hooks, error);
    if (!is_directory(*plan.hooks, error))
      return print_error(fmt::format("--hooks: {} is not a folder", *options.hooks), Exit::usage);
    warning = fmt::format("The hooks in {} really run, with LASTCALL_DRILL=1.", plan.hooks->native());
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
  StopSignals stop{loop};
  const auto end = io::block_on(loop, drill::run(loop, *scenario, plan, stop.received));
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
