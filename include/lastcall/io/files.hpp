#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "lastcall/core/result.hpp"
#include "lastcall/io/fd.hpp"

// Each of these can block for as long as its disk stalls, so the agent calls them only through io/background.hpp.
namespace lastcall::io {

using Path = std::filesystem::path;

/// The `code` of a Failure where a disk or a quota has no room.
inline constexpr std::string_view disk_full = "full";

/// The Failure for an errno. A shortage of resources is `throttled`.
Failure system_failure(std::string_view object, int error = errno);

Fd open_file(const Path& path, int flags, mode_t mode = 0);

bool exists(const Path& path);

enum class FileType : std::uint8_t { missing, folder, regular, executable, other };

/// Follows links.
FileType file_type(const Path& path);

/// Reads a regular file of at most `limit` bytes.
Result<std::string> read_file(const Path& path, std::size_t limit);

/// The start of a file, as much as the kernel reads to learn how to run it. Empty if it cannot be read.
std::string read_head(const Path& path);

/// Whether any process has the file open for writing. False if that cannot be told.
bool is_being_written(const Path& path);

enum class Sync : std::uint8_t { no, yes };

/// Replaces a file atomically. With `Sync::yes` that also holds through a power failure.
Result<> write_file(const Path& path, std::string_view content, mode_t mode, Sync sync = Sync::no);

/// As `write_file`, but the new file comes from another folder. So it does not wake a process that waits for a rename
/// within this one.
Result<> write_file_quietly(const Path& path, std::string_view content, mode_t mode);

/// Overwrites a file in place, padded with spaces. It needs no new blocks, so it works on a full disk.
Result<> overwrite_file(const Path& path, std::string content);

Result<> rename_file(const Path& from, const Path& to);

/// Locks a folder for as long as the descriptor is open. Fails as `blocked` if another process has the lock.
Result<Fd> lock_folder(const Path& folder);

/// Marks a folder for as long as the descriptor is open. Any user can test the mark, and none can block it.
Fd mark_in_use(const Path& folder);
bool is_in_use(const Path& folder);

/// Makes the folder, with `mode`, and its parents. One that is already there is left as it is.
Result<> make_folder(const Path& path, mode_t mode);

/// The names in a folder, sorted, without hidden files, editor backups and package managers' leftovers.
Result<std::vector<std::string>> list_folder(const Path& path);

}  // namespace lastcall::io
