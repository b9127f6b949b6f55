#include "lastcall/drill/drill.hpp"

#include "lastcall/cli/common.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

using report::Ink;

void print_moment(const drill::Beat& moment) {
  const auto seconds = [](Duration duration) {
    return fmt::format("{:.1f}s", std::chrono::duration<double>{duration}.count());
  };
  const std::string times =
      fmt::format("{:>6} {:>7}  ", seconds(moment.elapsed), moment.time_left ? seconds(*moment.time_left) : "");
  if (!moment.level) return print(terminal().row(times, fmt::format(">> {}", moment.text), Ink::bold));
  print(terminal().row(times, moment.text, moment.level == log::Level::info ? Ink::plain : Ink::yellow));
}

void print_heading(const drill::Scenario& scenario, const drill::Options& options, const std::string& warning) {
  print(terminal().row("", fmt::format("Drill: {}.", scenario.summary), Ink::bold));
  print(terminal().row("", fmt::format("The agent is real. The cloud (>>) is built in, and allows only {}.",
                                       to_text(options.window.value_or(scenario.window)))));
  if (!warning.empty()) print(terminal().row("", warning, Ink::yellow));
  print("\n" + terminal().paint(Ink::dim, "  time    left") + "\n");
}

}  // namespace

Exit drill(const Options& options) {
  const auto& scenarios = drill::scenarios();
  const auto scenario = std::ranges::find(scenarios, io::lower(options.scenario), &drill::Scenario::name);
  if (scenario == scenarios.end()) {
    std::vector<std::string> known;
    std::ranges::transform(scenarios, std::back_inserter(known),
                           [](const drill::Scenario& each) { return std::string{each.name}; });
    return complain(fmt::format("there is no drill {}; choose from {}", options.scenario, io::join(known, ", ")),
                    Exit::usage);
  }

  drill::Options plan{.window = options.within};
  std::string warning;
  if (options.hooks) {
    std::error_code error;
    plan.hooks = std::filesystem::absolute(*options.hooks, error);
    if (!is_directory(*plan.hooks, error))
      return complain(fmt::format("--hooks: {} is not a folder", *options.hooks), Exit::usage);
    warning = fmt::format("The hooks in {} really run, with LASTCALL_DRILL=1.", plan.hooks->native());
  }
  if (!options.json) {
    plan.tell = print_moment;
    print_heading(*scenario, plan, warning);
  } else if (!warning.empty()) {
    complain(warning);
  }

  ignore_stray_signals();
  io::Loop loop{1};
  StopSignals stop{loop};
  const auto end = io::block_on(loop, drill::run(loop, *scenario, plan, stop.flag));
  if (!end) return complain(end.error().message);
  const json::Value status = report::to_json(*end);
  if (options.json) {
    print_json(status);
  } else if (const std::string outcome = report::render_outcome(status, terminal()); !outcome.empty()) {
    print("\n" + outcome);
  }
  return end->view.episode && end->view.episode->outcome == core::Outcome::incomplete ? Exit::failed : Exit::good;
}

}  // namespace lastcall::cli
