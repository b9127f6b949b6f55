#include "lastcall/io/files.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace lastcall::io {
namespace {

bool is_litter(const std::string& name) {
  static constexpr std::array patterns{".*",       "*~",       "#*#",     "*.bak",    "*.orig",    "*.old",
                                       "*.sw[po]", "*.dpkg-*", "*.ucf-*", "*.rpmnew", "*.rpmsave", "*.rpmorig"};
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Failure system_failure(std::string_view object, int error) {
  Cause cause = Cause::transient;
  if (error == ENOENT) cause = Cause::absent;
  if (error == EACCES || error == EPERM) cause = Cause::denied;
  if (error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE || error == ETXTBSY)
    cause = Cause::throttled;
  return {cause, fmt::format("{}: {}", object, std::generic_category().message(error)),
          std::string{error == ENOSPC || error == EDQUOT ? disk_full : ""}};
}

Fd open_file(const Path& path, int flags, mode_t mode) { return Fd{open(path.c_str(), flags | O_CLOEXEC, mode)}; }

bool exists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

Result<std::string> read_file(const Path& path, std::size_t limit) {
  const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);  // opening a FIFO would otherwise block
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return system_failure(path.native());
  if (!S_ISREG(info.st_mode)) return fail(Cause::invalid, "{}: not a regular file", path.native());

  std::string content;
  std::array<char, 4096> chunk{};
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0) return system_failure(path.native());
    content.append(chunk.data(), static_cast<std::size_t>(count));
    if (content.size() > limit)
      return fail(Cause::invalid, "{}: larger than the limit of {} KiB", path.native(), limit / 1024);
  }
  return content;
}

Result<> write_file(const Path& path, std::string_view content, mode_t mode, Sync sync) {
  const Path draft = path.parent_path() / ("." + path.filename().native() + ".new");
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
  bool good = file && fchmod(file.get(), mode) == 0;
  while (good && !content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    good = count > 0;
    if (good) content.remove_prefix(static_cast<std::size_t>(count));
  }
  // Before the rename, or a power failure could leave the new name on a file with no content.
  if (good && sync == Sync::yes) good = fsync(file.get()) == 0;
  if (good && rename(draft.c_str(), path.c_str()) == 0) {
    if (sync == Sync::yes) fsync(open_file(path.parent_path(), O_RDONLY | O_DIRECTORY).get());
    return success;
  }
  const Failure failure = system_failure(path.native());
  unlink(draft.c_str());
  return failure;
}

Result<> overwrite_file(const Path& path, std::string content) {
  const Fd file = open_file(path, O_WRONLY | O_NOFOLLOW);
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return system_failure(path.native());
  content.resize(std::max(content.size(), static_cast<std::size_t>(info.st_size)), ' ');
  // Reserved first, so that it is never left half old and half new for want of room.
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, std::ssize(content)) != 0 ||
      write(file.get(), content.data(), content.size()) != std::ssize(content) || fsync(file.get()) != 0) {
    return system_failure(path.native());
  }
  return success;
}

Result<> make_folder(const Path& path, mode_t mode) {
  std::error_code error;
  const bool made = std::filesystem::create_directories(path, error);
  if (error) return system_failure(path.native(), error.value());
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return system_failure(path.native());
  if ((info.st_mode & S_ISVTX) != 0)
    return fail(Cause::denied, "{}: a shared folder; name one of the agent's own", path.native());
  if (made && chmod(path.c_str(), mode) != 0) return system_failure(path.native());
  return success;
}

Result<std::vector<std::string>> list_folder(const Path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{path, error}; !error && entry != end(entry); entry.increment(error)) {
    if (std::string name = entry->path().filename(); !is_litter(name)) names.push_back(std::move(name));
  }
  if (error) return system_failure(path.native(), error.value());
  std::ranges::sort(names);
  return names;
}

}  // namespace lastcall::io
