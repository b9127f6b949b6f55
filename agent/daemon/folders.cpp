#include "lastcall/daemon/folders.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

Result<> prepare(const io::Path& folder, mode_t mode) {
  const auto made = io::make_folder(folder, mode);
  return made ? io::check_trust(folder) : made;
}

}  // namespace

// The locks are on the folders themselves, which works on a full or read-only disk too.
Result<Folders> Folders::claim(const config::Config& config) {
  Folders folders;
  folders.run = prepare(config.run_dir, 0755);
  folders.state = prepare(config.state_dir, 0700);
  if (folders.state) folders.state_lock_ = io::open_file(config.state_dir, O_RDONLY | O_DIRECTORY);
  if (folders.state_lock_ && flock(folders.state_lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return fail(Cause::blocked, "another agent is already running with {}; stop it first", config.state_dir.native());
  }
  folders.run_lock_ = io::open_file(config.run_dir, O_RDONLY | O_DIRECTORY);
  struct flock presence{.l_type = F_RDLCK};
  fcntl(folders.run_lock_.get(), F_OFD_SETLK, &presence);
  return folders;
}

Result<json::Value> read_status_file(const config::Config& config) {
  const auto text = io::read_file(config.status_file(), std::size_t{64} * 1024 * 1024);
  return text ? json::parse(*text) : text.error();
}

bool Folders::claimed(const config::Config& config) {
  const io::Fd folder = io::open_file(config.run_dir, O_RDONLY | O_DIRECTORY);
  struct flock probe{.l_type = F_WRLCK};
  return fcntl(folder.get(), F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

}  // namespace lastcall::daemon
