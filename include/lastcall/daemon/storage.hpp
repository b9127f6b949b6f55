#pragma once

#include "lastcall/daemon/status_file.hpp"

namespace lastcall::daemon {

/// The state folder with the state file, and the run folder with the status file. The agent works without either.
class Storage {
 public:
  Storage(const config::Config& config, io::Scope& scope, EventSink& sink);

  /// Fails as `blocked` if another agent has the lock.
  Task<Result<>> lock_state_folder();
  /// None if there is no usable state file.
  Task<std::optional<core::PersistentState>> load();
  Task<> open_run_folder();
  /// Makes the file on which applications take holds, and applies `holds.allow` to it.
  Task<> update_hold_file();

  /// Starts writing what has changed. True if the state file is being written.
  bool save(const core::State& state);
  /// Holds back the state file for a moment, and with it all that waits for it.
  void pause_saving(Duration length) { state_file_.pause(length); }

  void status_changed() { status_.mark_changed(); }
  /// It never ends.
  Task<> keep_status_current() { return status_.keep_current(state_file_); }

  Task<> flush_state_file() { return state_file_.flushed(); }
  Task<> until_published() { return status_.flushed(); }
  Task<Result<>> status_written() { return status_.written(); }
  Task<> publish_stopped() { return status_.publish_stopped(); }
  Task<> until_saved();
  [[nodiscard]] bool stalled() const { return state_file_.stalled(); }

 private:
  /// The parts of the status that a hook script must find in the file when it starts, and that applications wait for.
  struct Headline {
    core::Phase phase = core::Phase::launching;
    std::optional<core::DrainContext> drain;
    core::Serial newest_notice{};
    std::size_t notices = 0;
    bool spot_warning = false;
    bool observe_only = false;
    bool accepting_work = true;
    bool operator==(const Headline&) const = default;
  };

  const config::Config& config_;
  io::Loop& loop_;
  EventSink& sink_;
  StateFile state_file_;
  StatusFile status_;
  std::optional<io::Fd> state_lock_;  ///< none while the state folder is unusable
  io::Fd run_folder_mark_;
  bool run_folder_usable_ = false;
  Headline headline_;
};

}  // namespace lastcall::daemon
