#pragma once

#include "lastcall/core/facts.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::daemon {

/// The journal's file. It is read and written off the loop.
class Journal {
 public:
  /// `on_write` is told how each write went.
  Journal(io::Scope& scope, const io::Path& state_dir, std::function<void(const Result<>&)> on_write);

  /// None where there is no journal. One that cannot be used is set aside, and the failure says so.
  Task<Result<std::optional<core::Facts>>> load();

  /// False, having done nothing, where these are the facts that were last written.
  bool save(const core::Facts& facts);

  /// Ends once what was saved is on the disk, or the disk has had its time.
  Task<> flushed() { return writer_.flushed(); }

  [[nodiscard]] bool stalled() const { return writer_.busy_for() > io::disk_timeout; }

 private:
  io::Loop& loop_;
  io::Path path_;
  std::shared_ptr<const core::Facts> saved_;
  Instant retry_at_ = Instant::max();  ///< after a write that failed
  io::BackgroundWriter writer_;
};

}  // namespace lastcall::daemon
