#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/daemon/state_file.hpp"

namespace lastcall::daemon {

/// What the agent last wrote. For other commands.
Result<json::Value> read_status_file(const config::Config& config);

/// Keeps status.json and systemd's status line up to date. The file is written in the background.
class StatusFile {
 public:
  /// `on_write` is told how each write went.
  StatusFile(io::Scope& scope, const EventSink& sink, std::function<void(const Result<>&)> on_write);

  /// Until this is called, only systemd is told.
  void open(io::Path file);

  /// Something has changed, and can be written a moment later.
  void mark_changed() { stale_.set(); }
  /// The phase or the notices have changed. The file must show that before a hook script starts.
  void mark_headline_changed();

  /// Ends when the latest phase and notices are in the file, or its disk has timed out.
  Task<> flushed();
  /// The same, but it waits longer, and fails unless they are in the file.
  Task<Result<>> written();

  /// From now on the file says that the agent has stopped. It ends as `flushed` does.
  Task<> publish_stopped();

  /// It never ends. It writes only after the state file, so that whatever the status says survives a crash.
  Task<> keep_current(StateFile& state_file);

 private:
  struct Rendering {
    std::uint64_t headline = 0;
    std::string text;
    std::string line;
  };

  /// Takes a snapshot into `unpublished_`, in place of any that is there.
  void render();
  /// Gives `unpublished_`, if there is one, to systemd and the writer.
  void publish();
  /// Publishes the current phase and notices at once, without waiting for the state file.
  void publish_headline();

  const EventSink& sink_;
  io::Path file_;
  io::BackgroundWriter writer_;
  io::AsyncEvent stale_;
  io::AsyncEvent new_headline_;
  std::optional<Rendering> unpublished_;
  std::uint64_t headline_ = 0;  ///< counts the changes of Storage::Headline
  std::uint64_t published_headline_ = 0;
  std::shared_ptr<std::uint64_t> written_headline_ = std::make_shared<std::uint64_t>();  ///< only the writer uses it
  bool stopped_ = false;
};

}  // namespace lastcall::daemon
