#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/report/status_text.hpp"

namespace lastcall::cli {
namespace {

std::string joined_texts(const json::Value& report, std::string_view pointer) {
  std::vector<std::string> texts;
  for (const json::Value& each : json::list(report, pointer)) texts.push_back(json::text(each));
  return io::join(texts, ", ");
}

}  // namespace

Exit reload(const Options& options) {
  AgentClient agent{options};
  // A file that cannot be read may be the one that says where the agent is.
  const std::vector<std::string> errors = std::exchange(agent.config.errors, {});
  const auto report = agent.send(daemon::control::Reload{});
  if (!report) {
    for (const std::string& error : errors) print_error(error);
    if (!errors.empty()) return print_error("nothing was reloaded", Exit::usage);
    print_error(report.error().message);
    if (!failed_as(report, Cause::absent)) return Exit::failed;
    return print_error(
        "if you have changed agent.state_dir, that needs a restart, which kills any running hook: systemctl restart "
        "lastcall");
  }
  if (options.json) print_json(*report);

  for (const json::Value& error : json::list(*report, "/errors")) print_error(json::text(error));
  if (!json::list(*report, "/errors").empty())
    return print_error("nothing was reloaded; the old settings stay", Exit::usage);
  const Exit exit = json::list(*report, "/warnings").empty() ? Exit::good : Exit::failed;
  if (options.json) return exit;

  const std::string changed = joined_texts(*report, "/changed");
  print(terminal().row(
      "",
      fmt::format("{}: {}", json::flag(*report, "/deferred") ? "To be applied after this drain's outcome" : "Reloaded",
                  changed.empty() ? "no setting has changed" : changed)));
  if (const std::string kept = joined_texts(*report, "/needs_restart"); !kept.empty())
    print(terminal().row("",
                         fmt::format("Not applied, as it needs a restart: {}. Run: {}", kept, report::restart_fix()),
                         report::Colour::yellow));
  for (const json::Value& warning : json::list(*report, "/warnings")) print_error(json::text(warning));
  return exit;
}

}  // namespace lastcall::cli
