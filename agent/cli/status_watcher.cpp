#include "lastcall/cli/status_watcher.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "lastcall/cli/output.hpp"
#include "lastcall/daemon/status_file.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/dates.hpp"

namespace lastcall::cli {
namespace {

/// For a kernel without dnotify.
constexpr Duration poll_interval = 100ms;

/// The agent goes by AWS's clock where the host's is over 5 s off. Less than this is only rounding.
constexpr Duration min_clock_error = 3s;

/// How far the agent's clock is ahead of the host's. The file has the time of its writing by both.
Duration clock_error(const io::Path& file, const json::Value& status) {
  const auto written = io::parse_iso_time(json::text(status, "/time"));
  struct stat info{};
  if (!written || stat(file.c_str(), &info) != 0) return {};
  const Duration error = *written - WallTime{std::chrono::seconds{info.st_mtime}};
  return std::chrono::abs(error) < min_clock_error ? Duration{} : error;
}

}  // namespace

StatusWatcher::StatusWatcher(const std::optional<std::string>& run_dir) {
  std::error_code ignored;
  if (run_dir) paths_.run_dir = std::filesystem::absolute(*run_dir, ignored);
  sigset_t changes;
  sigemptyset(&changes);
  sigaddset(&changes, SIGIO);
  pthread_sigmask(SIG_BLOCK, &changes, nullptr);
}

void StatusWatcher::watch_folder() {
  const auto nearest = [this] {
    io::Path path = paths_.run_dir;
    while (path.has_relative_path() && !io::exists(path)) path = path.parent_path();
    return path;
  };
  // A folder may be made between the look and the watch.
  for (io::Path watched; !found_ && !polling_ && watched != nearest();) {
    watched = nearest();
    found_ = watched == paths_.run_dir;
    folder_ = io::open_file(watched, O_RDONLY | O_DIRECTORY);
    polling_ = fcntl(folder_.get(), F_NOTIFY, (found_ ? DN_RENAME : DN_CREATE) | DN_MULTISHOT) != 0;
  }
}

Result<HostStatus> StatusWatcher::read() {
  watch_folder();
  auto whole = daemon::read_status_file(paths_);
  if (!whole) return whole.error();
  HostStatus status{std::move(*whole)};
  status.accepting_work = json::at(status.whole, "/accepting_work") != json::Value(false);
  if (const auto stop_by = io::parse_iso_time(json::text(status.whole, "/stop_by")))
    status.stop_by = io::now().at(*stop_by - clock_error(paths_.status_file(), status.whole)).mono;
  return status;
}

siginfo_t StatusWatcher::sleep(sigset_t signals, std::optional<Instant> until) const {
  sigaddset(&signals, SIGIO);
  const Instant now = io::now().mono;
  if (polling_) until = std::min(until.value_or(Instant::max()), now + poll_interval);
  const Duration left = until ? std::max(Duration{}, *until - now) : Duration{};
  const timespec timeout{left / 1s, std::chrono::nanoseconds{left % 1s}.count()};
  siginfo_t info{};
  if (sigtimedwait(&signals, &info, until ? &timeout : nullptr) < 0) info.si_signo = 0;
  return info;
}

}  // namespace lastcall::cli
