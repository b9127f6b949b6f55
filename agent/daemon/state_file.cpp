#include "lastcall/daemon/state_file.hpp"

#include <sys/stat.h>

#include "lastcall/daemon/state_format.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

/// Several times the size of the file with the most maintenance events and pods that a host can have.
constexpr std::size_t state_size_limit = std::size_t{4} * 1024 * 1024;

/// An I/O error or a shortage of descriptors does not mean that the file is bad, so it is read again.
constexpr int read_tries = 5;
constexpr Duration state_retry_pause = 1s;

Failure set_aside(const io::Path& path, const Failure& why) {
  const io::Path aside = path.native() + ".unreadable";
  const bool moved = io::rename_file(path, aside).has_value();
  return fail(Cause::invalid, "the state file could not be used ({}), and {}; hook scripts that had run may run again",
              why.message, moved ? "is set aside as " + aside.native() : "is ignored");
}

Result<std::optional<core::PersistentState>> read_state(const io::Path& path, bool last_try) {
  const auto text = io::read_trusted(path, state_size_limit);
  if (failed_as(text, Cause::absent)) return std::nullopt;
  if (!last_try && (failed_as(text, Cause::transient) || failed_as(text, Cause::throttled))) return text.error();
  auto persistent = text ? decode_state(*text) : Result<core::PersistentState>{text.error()};
  if (!persistent) return set_aside(path, persistent.error());
  return std::optional{std::move(*persistent)};
}

Result<> write_state(const io::Path& path, const core::PersistentState& persistent) {
  const std::string text = encode_state(persistent);
  auto written = io::write_file(path, text, S_IRUSR | S_IWUSR, io::Sync::yes);
  // On a full disk, an outdated file would bring back a drain that has been resumed. Only that is worth the risk of
  // overwriting the one good copy.
  if (failed_with(written, io::disk_full) && io::overwrite_file(path, text)) return success;
  return written;
}

}  // namespace

StateFile::StateFile(io::Scope& scope, const io::Path& state_dir, std::function<void(const Result<>&)> on_write)
    : loop_(scope.loop()),
      path_(state_dir / "journal.json"),
      writer_(scope, [this, on_write = std::move(on_write)](const Result<>& written) {
        retry_at_ = written ? Instant::max() : io::now().mono + state_retry_pause;
        on_write(written);
      }) {}

Task<Result<std::optional<core::PersistentState>>> StateFile::load() {
  for (int tries = 1;; ++tries) {
    const std::function read = [path = path_, last_try = tries == read_tries] { return read_state(path, last_try); };
    auto loaded = co_await io::in_background(loop_, read);
    if (loaded || failed_as(loaded, Cause::invalid)) co_return loaded;
    co_await io::sleep(state_retry_pause);
  }
}

bool StateFile::save(const core::PersistentState& persistent) {
  if (saved_ && *saved_ == persistent && (retry_at_ == Instant::max() || io::now().mono < retry_at_)) return false;
  retry_at_ = Instant::max();
  saved_ = std::make_shared<const core::PersistentState>(persistent);
  writer_.submit([path = path_, saved = saved_] { return write_state(path, *saved); });
  return true;
}

}  // namespace lastcall::daemon
