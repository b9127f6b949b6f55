#pragma once

#include <memory>

#include "lastcall/daemon/journal_format.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::daemon {

/// The journal's file.
class Journal {
 public:
  explicit Journal(const io::Path& state_dir);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Empty where there is none. One that cannot be used is set aside, and the failure says so.
  [[nodiscard]] Result<JournalEntry> load(Moment now) const;

  /// Writes and renames it, which is enough to outlive this process. Another thread then brings it to the disk.
  Result<> save(const JournalEntry& entry);

 private:
  struct Flusher;
  io::Path path_;
  std::shared_ptr<Flusher> flusher_;
};

}  // namespace lastcall::daemon
