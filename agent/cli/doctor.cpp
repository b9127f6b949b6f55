#include "lastcall/doctor/doctor.hpp"

#include <set>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"
#include "lastcall/cli/signals.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

using doctor::Finding;
using doctor::Findings;
using doctor::Grade;
using report::Colour;

json::Value to_json(const Findings& findings) {
  json::array checks;
  for (const Finding& finding : findings) {
    checks.push_back({{"id", finding.id},
                      {"level", name(finding.grade)},
                      {"message", finding.message},
                      {"fix", json::from(finding.fix)}});
  }
  return {{"version", 1}, {"checks", std::move(checks)}};
}

/// Where the last option that starts within `room` does. Inside quotes, a line break would become part of the value.
std::size_t last_option(std::string_view command, std::size_t room) {
  std::size_t found = std::string_view::npos;
  bool quoted = false;
  for (std::size_t at = 0; at <= room && at < command.size(); ++at) {
    if (!quoted && command.substr(at).starts_with(" --")) found = at;
    if (command[at] == '\'') quoted = !quoted;
    if (!quoted && command[at] == '\\') ++at;
  }
  return found;
}

/// A long command is broken between its options, so that it can still be pasted.
void print_fix(const std::string& fix) {
  constexpr std::string_view margin = "        ";
  for (const std::string& whole : io::split(fix, '\n')) {
    std::string line = io::printable(whole, SIZE_MAX);
    if (line.starts_with("# ")) {
      for (std::string part : io::split(report::Terminal{false}.row("          ", line.substr(2)), '\n')) {
        if (!part.empty()) print(terminal().paint(Colour::dim, part.replace(margin.size(), 1, "#")) + "\n");
      }
      continue;
    }
    const bool may_break = line.starts_with("aws ");
    const std::size_t room = report::columns - margin.size() - 2;  // less the backslash and its space
    while (may_break && line.size() > room + 2) {
      const std::size_t cut = last_option(line, room);
      if (cut == std::string::npos || cut < 2) break;
      print(fmt::format("{}{} \\\n", margin, line.substr(0, cut)));
      line = " " + line.substr(cut);
    }
    print(fmt::format("{}{}\n", margin, line));
  }
}

void print_findings(const Findings& findings) {
  static constexpr std::array colours{Colour::green, Colour::yellow, Colour::red, Colour::dim};
  std::set<std::string> fixes;
  std::string last_message;
  for (const Finding& finding : findings) {
    const bool repeat = std::exchange(last_message, finding.message) == finding.message && finding.grade == Grade::skip;
    print(terminal().row(fmt::format("{:6}", finding.grade),
                         fmt::format("{}: {}", finding.id, repeat ? "likewise" : finding.message), Colour::plain,
                         colours.at(static_cast<std::size_t>(finding.grade))));
    if (!finding.fix.empty() && fixes.insert(finding.fix).second) print_fix(finding.fix);
  }
  const auto count = [&](Grade grade) { return std::ranges::count(findings, grade, &Finding::grade); };
  print(fmt::format("\n{} ok, {} to look at, {} failed, {} skipped\n", count(Grade::ok), count(Grade::warn),
                    count(Grade::fail), count(Grade::skip)));
}

Findings check_group(const config::Config& config, const std::string& group) {
  io::Loop loop{1};
  workload::Clients clients = make_clients(loop);
  return io::block_on(loop, doctor::run_group_checks(clients, config, group));
}

Findings check_host(const config::Config& config, const Options& options) {
  doctor::ServiceEnvironment environment = use_service_environment(config);
  const doctor::Service service{std::move(environment), AgentClient{options}.status(true)};
  io::Loop loop{1};
  workload::Clients clients = make_clients(loop);
  return io::block_on(loop, doctor::run_checks(clients, config, service, options.send_test));
}

}  // namespace

Exit doctor(const Options& options) {
  const config::Config config = load_config(options);
  if (!accept_config(config)) {
    if (options.json) print_json(to_json({doctor::check_configuration(config)}));
    return Exit::usage;
  }
  ignore_stray_signals();
  const Findings findings = options.group ? check_group(config, *options.group) : check_host(config, options);
  options.json ? print_json(to_json(findings)) : print_findings(findings);
  return std::ranges::count(findings, Grade::fail, &Finding::grade) > 0 ? Exit::failed : Exit::good;
}

}  // namespace lastcall::cli
