#pragma once

#include "lastcall/io/files.hpp"

// A file on which other processes take a `flock`. Only the functions that take a path can wait for a disk.
namespace lastcall::io {

/// Makes the file if it is missing, and sets its mode and group. It is never replaced, as that would lose its locks.
Result<> make_lock_file(const Path& path, mode_t mode, std::optional<gid_t> group);

Result<Fd> open_lock_file(const Path& path);

/// Tries an exclusive lock without waiting, and releases it at once.
Result<bool> is_locked(const Fd& file);

struct LockHolder {
  std::int64_t pid = 0;
  std::string command;
  std::string child_command{};  ///< of its first child, if it has one
};

/// Up to `limit` of them. It misses any in a PID namespace that this process cannot see, and a lock that has outlived
/// the process that took it. The kernel is slow to list locks, so call it in the background.
std::vector<LockHolder> lock_holders(const Fd& file, std::size_t limit);

}  // namespace lastcall::io
