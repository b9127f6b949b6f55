#include "lastcall/daemon/folders.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

Result<> prepare(const io::Path& folder, mode_t mode) {
  const auto made = io::make_folder(folder, mode);
  return made ? io::check_trust(folder) : made;
}

}  // namespace

Result<io::Fd> claim_state_folder(const io::Path& folder) {
  if (const auto usable = prepare(folder, 0700); !usable) return usable.error();
  // A lock on the folder itself works on a full or read-only disk too. But anyone who can open the folder could take
  // it.
  io::Fd lock = io::open_file(folder, O_RDONLY | O_DIRECTORY);
  if (struct stat info{}; fstat(lock.get(), &info) == 0 && (info.st_mode & (S_IRGRP | S_IROTH)) != 0)
    lock = io::open_file(folder / "agent.lock", O_RDONLY | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail(Cause::blocked, "another agent is already running with {}; stop it first", folder.native());
  return lock;
}

Result<io::Fd> claim_run_folder(const io::Path& folder) {
  if (const auto usable = prepare(folder, 0755); !usable) return usable.error();
  io::Fd lock = io::open_file(folder, O_RDONLY | O_DIRECTORY);
  struct flock presence{.l_type = F_RDLCK};
  fcntl(lock.get(), F_OFD_SETLK, &presence);
  return lock;
}

Result<json::Value> read_status_file(const config::Config& config) {
  const auto text = io::read_file(config.status_file(), std::size_t{64} * 1024 * 1024);
  return text ? json::parse(*text) : text.error();
}

bool agent_is_running(const config::Config& config) {
  const io::Fd folder = io::open_file(config.run_dir, O_RDONLY | O_DIRECTORY);
  struct flock probe{.l_type = F_WRLCK};
  return fcntl(folder.get(), F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

}  // namespace lastcall::daemon
