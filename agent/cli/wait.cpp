#include "lastcall/cli/output.hpp"
#include "lastcall/cli/status_watcher.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::cli {
namespace {

std::string describe(const json::Value& status) {
  const std::string notice = json::text(status, "/notice");
  const std::string stop_by = json::text(status, "/stop_by");
  return fmt::format("{}{}{}", json::text(status, "/phase"), notice.empty() ? "" : ": " + notice + " notice",
                     stop_by.empty() ? "" : ", stop by " + stop_by);
}

}  // namespace

Exit wait(const Options& options) {
  StatusWatcher watcher{options.run_dir};
  std::optional<Instant> limit;
  if (options.timeout) limit = io::now().mono + *options.timeout;
  sigset_t none;
  sigemptyset(&none);
  for (bool first = true;; first = false) {
    const auto status = watcher.read();
    if (failed_as(status, Cause::denied)) return print_error(status.error().message);
    if (status && (options.any_notice ? !json::list(status->whole, "/notices").empty() : !status->accepting_work)) {
      options.json ? print_json(status->whole) : print(terminal().row("", describe(status->whole)));
      return Exit::good;
    }
    if (first && !io::is_in_use(watcher.paths().run_dir))
      print_error(fmt::format("no agent is running with {}; waiting for one", watcher.paths().run_dir.native()));
    if (limit && io::now().mono >= *limit) {
      if (options.json && status) print_json(status->whole);
      return print_error(
          fmt::format("no {} within {}", options.any_notice ? "notice" : "drain", to_text(*options.timeout)));
    }
    static_cast<void>(watcher.sleep(none, limit));
  }
}

}  // namespace lastcall::cli
