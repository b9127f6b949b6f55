#pragma once

#include <sys/types.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "lastcall/core/result.hpp"

namespace lastcall::io {

using Path = std::filesystem::path;

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// The `code` of a Failure where a disk or a quota has no room.
inline constexpr std::string_view disk_full = "full";

/// What an errno says about an object. A shortage that may pass is `throttled`.
Failure system_failure(std::string_view object, int error = errno);

Fd open_file(const Path& path, int flags, mode_t mode = 0);

bool exists(const Path& path);

/// Reads a regular file of at most `limit` bytes.
Result<std::string> read_file(const Path& path, std::size_t limit);

enum class Sync : std::uint8_t { no, yes };

/// Replaces a file whole or not at all. With `Sync::yes` that also holds through a power failure.
Result<> write_file(const Path& path, std::string_view content, mode_t mode, Sync sync = Sync::no);

/// Writes over a file in the blocks that it already has, with spaces after the content. It works on a full disk.
Result<> overwrite_file(const Path& path, std::string content);

/// Makes the folder, with `mode`, and its parents. One that is already there is left as it is.
Result<> make_folder(const Path& path, mode_t mode);

/// The names in a folder, sorted, less hidden files, editor backups and package leftovers.
Result<std::vector<std::string>> list_folder(const Path& path);

}  // namespace lastcall::io
