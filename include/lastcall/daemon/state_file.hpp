#pragma once

#include "lastcall/core/persistent_state.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::daemon {

/// The state file, journal.json. It is read and written in the background.
class StateFile {
 public:
  /// `on_write` is told how each write went.
  StateFile(io::Scope& scope, const io::Path& state_dir, std::function<void(const Result<>&)> on_write);

  /// None if there is no file. One that cannot be used is renamed, and the failure says so.
  Task<Result<std::optional<core::PersistentState>>> load();

  /// Starts a write. It returns false and does nothing if this state is already saved.
  bool save(const core::PersistentState& persistent);
  void pause(Duration length) { writer_.pause(length); }

  /// Ends when everything saved is on the disk, or the disk has timed out.
  Task<> flushed() { return writer_.flushed(); }

  [[nodiscard]] bool stalled() const { return writer_.busy_for() > io::disk_timeout; }

 private:
  io::Loop& loop_;
  io::Path path_;
  std::shared_ptr<const core::PersistentState> saved_;
  Instant retry_at_ = Instant::max();  ///< after a write that failed
  io::BackgroundWriter writer_;
};

}  // namespace lastcall::daemon
