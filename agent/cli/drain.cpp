#include <unistd.h>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/users.hpp"
#include "lastcall/report/plan.hpp"
#include "lastcall/report/status_text.hpp"

namespace lastcall::cli {
namespace {

void print_plan(const json::Value& plan) {
  print(terminal().row("", "Dry run of " + report::plan_heading(plan)));
  for (const report::PlanLine& line : report::plan_lines(plan)) {
    print(terminal().row("", line.name, report::Colour::bold));
    print(terminal().row("    ", line.text));
    if (!line.blocker.empty()) print(terminal().row("    ", "blocked today: " + line.blocker, report::Colour::yellow));
  }
  if (json::list(plan, "/items").empty()) print("There is no pod, task, target or unit to drain.\n");
  for (const json::Value& warning : json::list(plan, "/warnings"))
    print(terminal().row("warning: ", json::text(warning), report::Colour::yellow));
}

core::event::DrainRequested request_from(const Options& options) {
  const std::string sudo_user = io::environment("SUDO_USER");
  return {options.within, options.rehearse, options.reason,
          sudo_user.empty() ? io::user_name(getuid()) : io::printable(sudo_user, 100)};
}

void warn_of_rehearsal(const core::event::DrainRequested& request) {
  const bool forces = request.rehearse == core::NoticeKind::spot || request.within;
  print_error(
      fmt::format("this rehearsal really drains the host{}. `lastcall resume` ends it",
                  forces ? ", and deletes pods past their disruption budgets and stops tasks as time runs out" : ""));
}

Exit dry_run(AgentClient& agent, const Options& options) {
  const auto plan = agent.send(daemon::control::Plan{request_from(options)});
  if (!plan) return print_error(plan.error().message);
  options.json ? print_json(*plan) : print_plan(*plan);
  const json::array& errors = json::list(*plan, "/errors");
  for (const json::Value& error : errors)
    print_error(fmt::format("{}: {}", json::text(error, "/name"), json::text(error, "/cause")));
  return errors.empty() ? Exit::good : Exit::failed;
}

}  // namespace

Exit drain(const Options& options) {
  AgentClient agent{options};
  if (options.dry_run) return dry_run(agent, options);
  const core::event::DrainRequested request = request_from(options);
  if (request.rehearse) warn_of_rehearsal(request);
  auto status = agent.send(request);
  if (status)
    status = agent.follow(*status, options.json,
                          [](const json::Value& now) { return json::text(now, "/phase") != "draining"; });
  if (!status) return print_error(status.error().message);

  options.json ? print_json(*status) : print(report::render_outcome(*status, terminal()));
  const std::string outcome = json::text(*status, "/outcome");
  if (outcome.empty()) return print_error("the drain was called off before it ended");
  return outcome == name(core::Outcome::incomplete) ? Exit::failed : Exit::good;
}

}  // namespace lastcall::cli
