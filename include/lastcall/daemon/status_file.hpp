#pragma once

#include "lastcall/daemon/event_sink.hpp"
#include "lastcall/daemon/journal.hpp"

namespace lastcall::daemon {

/// Keeps status.json and systemd's status line fresh. The file is written off the loop.
class StatusFile {
 public:
  /// `on_write` is told how each write went.
  StatusFile(io::Scope& scope, const EventSink& sink, bool notify_systemd,
             std::function<void(const Result<>&)> on_write);

  /// Until this is called, only systemd is told.
  void open(io::Path file);

  /// Something has changed that can wait a moment.
  void touch() { stale_.set(); }
  /// The phase or the notices have changed, which a hook script that reads the file must find there.
  void touch_headline();

  /// Ends once the latest headline is in the file, or its disk has had its time.
  Task<> flushed();

  /// It never ends. It keeps the file behind the journal, so that what the file says survives a crash.
  Task<> keep_fresh(Journal& journal);

 private:
  struct Rendering {
    std::uint64_t number = 0;
    std::uint64_t headline = 0;
    std::string text;
    std::string line;
  };

  Rendering render();
  void publish(Rendering rendering);

  const EventSink& sink_;
  bool notify_systemd_;
  io::Path file_;
  io::BackgroundWriter writer_;
  io::Flag stale_;
  io::Flag new_headline_;
  std::uint64_t renderings_ = 0;
  std::uint64_t headline_ = 0;
  std::uint64_t published_headline_ = 0;
};

}  // namespace lastcall::daemon
