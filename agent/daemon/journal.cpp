#include "lastcall/daemon/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <thread>

#include "lastcall/io/clock.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

constexpr std::size_t size_limit = std::size_t{16} * 1024 * 1024;

/// Writes come in bursts, and a flush in the middle of one would hold up the next rename.
constexpr Duration flush_delay = 200ms;

}  // namespace

/// Shared with its thread, which is never joined: a disk that hangs must not keep the agent from stopping.
struct Journal::Flusher {
  std::mutex mutex;
  std::condition_variable changed;
  bool dirty = false;
  bool closed = false;

  void raise(bool Flusher::* flag) {
    const std::scoped_lock lock{mutex};
    this->*flag = true;
    changed.notify_one();
  }

  bool next() {
    std::unique_lock lock{mutex};
    changed.wait(lock, [&] { return dirty || closed; });
    changed.wait_for(lock, flush_delay, [&] { return closed; });
    return std::exchange(dirty, false);
  }
};

Journal::Journal(const io::Path& state_dir) : path_(state_dir / "journal.json"), flusher_(std::make_shared<Flusher>()) {
  const io::SignalsBlocked blocked;
  std::thread{[flusher = flusher_, path = path_] {
    while (flusher->next()) {
      fsync(io::open_file(path, O_RDONLY).get());
      fsync(io::open_file(path.parent_path(), O_RDONLY).get());
    }
  }}.detach();
}

Journal::~Journal() { flusher_->raise(&Flusher::closed); }

Result<JournalEntry> Journal::load(Moment now) const {
  const auto text = io::read_trusted(path_, size_limit);
  if (failed_as(text, Cause::absent)) return JournalEntry{};
  auto entry = text ? decode_journal(*text, io::boot_id(), now) : Result<JournalEntry>{text.error()};
  if (entry) return entry;
  const io::Path aside = path_.native() + ".unreadable";
  const bool moved = rename(path_.c_str(), aside.c_str()) == 0;
  return fail(Cause::invalid, "the journal could not be used ({}), and {}; hooks that had run may run again",
              entry.error().message, moved ? "is set aside as " + aside.native() : "is ignored");
}

Result<> Journal::save(const JournalEntry& entry) {
  const std::string text = encode_journal(entry);
  auto written = io::write_file(path_, text, S_IRUSR | S_IWUSR);
  // On a full disk, a stale journal would bring back a drain that has been resumed.
  if (!written && io::overwrite_file(path_, text)) written = success;
  if (written) flusher_->raise(&Flusher::dirty);
  return written;
}

}  // namespace lastcall::daemon
