#pragma once

#include <csignal>

#include "lastcall/config/config.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::cli {

/// What an application reads in status.json.
struct HostStatus {
  json::Value whole{};
  bool accepting_work = true;
  std::optional<Instant> stop_by{};
};

/// Follows status.json with no privilege, no configuration and no polling.
///
/// It uses dnotify, because a user gets only 128 inotify instances and may run far more holders. The agent renames a
/// file within the folder only when the phase or the notices change, so nothing else wakes it.
class StatusWatcher {
 public:
  /// Blocks SIGIO, by which the kernel tells of a change.
  explicit StatusWatcher(const std::optional<std::string>& run_dir);

  [[nodiscard]] const config::Config& paths() const { return paths_; }

  /// Any later change ends the next `sleep`.
  Result<HostStatus> read();

  /// Sleeps until the file may have changed (SIGIO), one of `signals` comes, or `until` (no signal). The caller has
  /// blocked `signals`.
  [[nodiscard]] siginfo_t sleep(sigset_t signals, std::optional<Instant> until) const;

 private:
  void watch_folder();

  config::Config paths_;
  io::Fd folder_;  ///< the run folder, or while that is missing, the nearest one above it
  bool found_ = false;
  bool polling_ = false;
};

}  // namespace lastcall::cli
