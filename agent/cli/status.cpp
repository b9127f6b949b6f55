#include <unistd.h>

#include <thread>

#include "lastcall/cli/agent_client.hpp"
#include "lastcall/cli/output.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/report/status_text.hpp"

namespace lastcall::cli {
namespace {

constexpr Duration watch_interval = 250ms;
constexpr std::size_t max_rows_on_screen = 12;

/// Drops the fields that change only because time passes.
json::Value without_times(json::Value status) {
  if (json::object* fields = status.if_object()) {
    fields->erase("time");
    fields->erase("seconds_left");
    if (json::object* sources = (*fields)["sources"].if_object()) {
      for (auto& source : *sources) source.value() = json::at(source.value(), "/error");
    }
  }
  return status;
}

/// Redraws a terminal. To a pipe, it adds a block or a line of JSON at each change.
[[noreturn]] void watch(AgentClient& agent, bool as_json) {
  const bool redraw = !as_json && log::wants_colour(STDOUT_FILENO);
  for (json::Value shown;; std::this_thread::sleep_for(watch_interval)) {
    const auto status = agent.status(false);
    const json::Value now = status ? without_times(*status) : json::Value(status.error().message);
    const bool changed = std::exchange(shown, now) != now;
    if (redraw) {
      print("\033[H\033[J" + (status ? report::render_status(*status, terminal(), max_rows_on_screen)
                                     : terminal().row("", status.error().message)));
    } else if (changed && !status) {
      print_error(status.error().message);
    } else if (changed) {
      print((as_json ? json::write(*status) : report::render_status(*status, terminal())) + "\n");
    }
  }
}

}  // namespace

Exit status(const Options& options) {
  AgentClient agent{options};
  if (options.watch) watch(agent, options.json);
  const auto status = agent.status(true);
  if (!status) return print_error(status.error().message);
  options.json ? print_json(*status) : print(report::render_status(*status, terminal()));
  return Exit::good;
}

}  // namespace lastcall::cli
