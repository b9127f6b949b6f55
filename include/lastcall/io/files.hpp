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

/// What an errno says about an object.
Failure system_failure(std::string_view object, int error = errno);

Fd open_file(const Path& path, int flags, mode_t mode = 0);

bool exists(const Path& path);

/// Reads a regular file of at most `limit` bytes.
Result<std::string> read_file(const Path& path, std::size_t limit);

/// Replaces a file whole or not at all. It does not wait for the disk.
Result<> write_file(const Path& path, std::string_view content, mode_t mode);

/// Writes over a file in the blocks that it already has, with spaces after the content. It works on a full disk.
Result<> overwrite_file(const Path& path, std::string content);

/// Makes the folder and its parents, and gives it `mode`.
Result<> make_folder(const Path& path, mode_t mode);

/// The names in a folder, sorted, less hidden files, editor backups and package leftovers.
Result<std::vector<std::string>> list_folder(const Path& path);

}  // namespace lastcall::io
