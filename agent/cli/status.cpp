#include <unistd.h>

#include <thread>

#include "lastcall/cli/common.hpp"
#include "lastcall/daemon/folders.hpp"

namespace lastcall::cli {
namespace {

constexpr Duration watch_interval = 250ms;
constexpr std::size_t most_rows_on_screen = 12;

/// From the agent, or from its status file where the control socket is not to be had, as for a user other than root.
Result<json::Value> read_status(Remote& remote) {
  auto answer = remote.send(daemon::order::Status{});
  if (answer || failed_as(answer, Cause::transient)) return answer;
  if (!daemon::agent_is_running(remote.config)) {
    return failed_as(answer, Cause::absent)
               ? answer
               : fail(Cause::absent, "the agent is not running; start it with: systemctl start lastcall");
  }
  return daemon::read_status_file(remote.config);
}

/// Less what moves with the clock alone.
json::Value substance(json::Value status) {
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
[[noreturn]] void watch(Remote& remote, bool as_json) {
  const bool redraw = !as_json && log::wants_colour(STDOUT_FILENO);
  for (json::Value shown;; std::this_thread::sleep_for(watch_interval)) {
    const auto status = read_status(remote);
    const json::Value now = status ? substance(*status) : json::Value(status.error().message);
    const bool changed = std::exchange(shown, now) != now;
    if (redraw) {
      print("\033[H\033[J" + (status ? report::render_status(*status, terminal(), most_rows_on_screen)
                                     : terminal().row("", status.error().message)));
    } else if (changed && !status) {
      complain(status.error().message);
    } else if (changed) {
      print((as_json ? json::write(*status) : report::render_status(*status, terminal())) + "\n");
    }
  }
}

}  // namespace

Exit status(const Options& options) {
  Remote remote{options};
  if (options.watch) watch(remote, options.json);
  const auto status = read_status(remote);
  if (!status) return complain(status.error().message);
  print(options.json ? json::pretty(*status) + "\n" : report::render_status(*status, terminal()));
  return Exit::good;
}

}  // namespace lastcall::cli
