#include "lastcall/io/files.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace lastcall::io {
namespace {

bool is_hidden_or_backup(const std::string& name) {
  static constexpr std::array patterns{".*",       "*~",       "#*#",     "*.bak",    "*.orig",    "*.old",
                                       "*.sw[po]", "*.dpkg-*", "*.ucf-*", "*.rpmnew", "*.rpmsave", "*.rpmorig"};
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Fd open_file(const Path& path, int flags, mode_t mode) { return Fd{open(path.c_str(), flags | O_CLOEXEC, mode)}; }

bool exists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

FileType file_type(const Path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return FileType::missing;
  if (S_ISDIR(info.st_mode)) return FileType::folder;
  if (!S_ISREG(info.st_mode)) return FileType::other;
  return access(path.c_str(), X_OK) == 0 ? FileType::executable : FileType::regular;
}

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

Result<> write_file_quietly(const Path& path, std::string_view content, mode_t mode) {
  const Path drafts = path.parent_path() / ".drafts";
  if (mkdir(drafts.c_str(), S_IRWXU) != 0 && errno != EEXIST) return system_failure(path.native());
  Result<> result = write_file(drafts / path.filename(), content, mode);
  if (result) result = rename_file(drafts / path.filename(), path);
  rmdir(drafts.c_str());
  return result;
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

Result<> rename_file(const Path& from, const Path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return system_failure(from.native());
  return success;
}

Result<Fd> lock_folder(const Path& folder) {
  // A lock on the folder itself also works on a full or read-only disk. But any user who can open the folder could
  // take that lock, so a folder that others can read gets a private lock file.
  Fd lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (struct stat info{}; lock && fstat(lock.get(), &info) == 0 && (info.st_mode & (S_IRGRP | S_IROTH)) != 0)
    lock = open_file(folder / "agent.lock", O_RDONLY | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail(Cause::blocked, "{}: locked by another process", folder.native());
  return lock;
}

Fd mark_in_use(const Path& folder) {
  Fd lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  struct flock shared{.l_type = F_RDLCK};
  fcntl(lock.get(), F_OFD_SETLK, &shared);
  return lock;
}

bool is_in_use(const Path& folder) {
  struct flock probe{.l_type = F_WRLCK};
  return fcntl(open_file(folder, O_RDONLY | O_DIRECTORY).get(), F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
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

std::string read_head(const Path& path) {
  std::array<char, 256> head{};
  const ssize_t count = read(open_file(path, O_RDONLY | O_NONBLOCK).get(), head.data(), head.size());
  return {head.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

bool is_being_written(const Path& path) {
  // The kernel refuses a read lease on such a file. Closing the descriptor gives the lease back.
  const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);
  return file && fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

Result<std::vector<std::string>> list_folder(const Path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{path, error}; !error && entry != end(entry); entry.increment(error)) {
    if (std::string name = entry->path().filename(); !is_hidden_or_backup(name)) names.push_back(std::move(name));
  }
  if (error) return system_failure(path.native(), error.value());
  std::ranges::sort(names);
  return names;
}

}  // namespace lastcall::io
