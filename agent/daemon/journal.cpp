#include "lastcall/daemon/journal.hpp"

#include <sys/stat.h>

#include "lastcall/daemon/journal_format.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

/// Several times what a host writes with the most maintenance events and pods that it can have.
constexpr std::size_t journal_size_limit = std::size_t{4} * 1024 * 1024;

/// A read error or a shortage of descriptors says nothing against the journal, so it is read again.
constexpr int read_tries = 5;
constexpr Duration journal_retry_pause = 1s;

Failure set_aside(const io::Path& path, const Failure& why) {
  const io::Path aside = path.native() + ".unreadable";
  const bool moved = rename(path.c_str(), aside.c_str()) == 0;
  return fail(Cause::invalid, "the journal could not be used ({}), and {}; hooks that had run may run again",
              why.message, moved ? "is set aside as " + aside.native() : "is ignored");
}

Result<std::optional<core::Facts>> read_journal(const io::Path& path, bool last_try) {
  const auto text = io::read_trusted(path, journal_size_limit);
  if (failed_as(text, Cause::absent)) return success;
  if (!last_try && (failed_as(text, Cause::transient) || failed_as(text, Cause::throttled))) return text.error();
  auto facts = text ? decode_journal(*text) : Result<core::Facts>{text.error()};
  if (!facts) return set_aside(path, facts.error());
  return std::optional{std::move(*facts)};
}

Result<> write_journal(const io::Path& path, const core::Facts& facts) {
  const std::string text = encode_journal(facts);
  auto written = io::write_file(path, text, S_IRUSR | S_IWUSR, io::Sync::yes);
  // On a full disk, a stale journal would bring back a drain that has been resumed. Only then is it worth the risk of
  // writing over the one good copy.
  if (written.error().code == io::disk_full && io::overwrite_file(path, text)) return success;
  return written;
}

}  // namespace

Journal::Journal(io::Scope& scope, const io::Path& state_dir, std::function<void(const Result<>&)> on_write)
    : loop_(scope.loop()),
      path_(state_dir / "journal.json"),
      writer_(scope, [this, on_write = std::move(on_write)](const Result<>& written) {
        retry_at_ = written ? Instant::max() : io::now().mono + journal_retry_pause;
        on_write(written);
      }) {}

Task<Result<std::optional<core::Facts>>> Journal::load() {
  for (int tries = 1;; ++tries) {
    const std::function read = [path = path_, last_try = tries == read_tries] { return read_journal(path, last_try); };
    auto loaded = co_await io::in_background(loop_, read);
    if (loaded || failed_as(loaded, Cause::invalid)) co_return loaded;
    co_await io::sleep(journal_retry_pause);
  }
}

bool Journal::save(const core::Facts& facts) {
  if (saved_ && *saved_ == facts && (retry_at_ == Instant::max() || io::now().mono < retry_at_)) return false;
  retry_at_ = Instant::max();
  saved_ = std::make_shared<const core::Facts>(facts);
  writer_.submit([path = path_, saved = saved_] { return write_journal(path, *saved); });
  return true;
}

}  // namespace lastcall::daemon
