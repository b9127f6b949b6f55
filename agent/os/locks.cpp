#include "lastcall/io/locks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <set>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

/// About a million locks.
constexpr std::size_t lock_list_limit = std::size_t{64} * 1024 * 1024;

Result<Fd> open_regular_file(const Path& path, int flags) {
  // O_NONBLOCK, or a lease on the file would keep this waiting.
  Fd file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | flags, S_IRUSR | S_IWUSR);
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return system_failure(path.native());
  if (!S_ISREG(info.st_mode)) return fail(Cause::invalid, "{}: not a regular file", path.native());
  return file;
}

std::string command_of(std::string_view pid) {
  const std::string head = read_head(fmt::format("/proc/{}/comm", pid));
  return head.substr(0, head.size() - 1);  // without its newline
}

/// A line is "1: FLOCK  ADVISORY  READ 1234 00:1a:567 0 EOF". That of a process that is waiting has "->" as well.
std::set<std::string> pids_with_flock_on(const struct stat& info) {
  const std::string file = fmt::format("{:02x}:{:02x}:{}", major(info.st_dev), minor(info.st_dev), info.st_ino);
  const auto locks = read_file("/proc/locks", lock_list_limit);
  std::set<std::string> pids;
  for (const std::string& line : split(locks ? *locks : "", '\n')) {
    std::vector<std::string> words = split(line, ' ');
    std::erase(words, "");
    if (words.size() > 5 && words[1] == "FLOCK" && words[5] == file) pids.insert(words[4]);
  }
  return pids;
}

}  // namespace

Result<> make_lock_file(const Path& path, mode_t mode, std::optional<gid_t> group) {
  const auto file = open_regular_file(path, O_CREAT);
  if (!file) return file.error();
  if (fchown(file->get(), geteuid(), group.value_or(getegid())) != 0 || fchmod(file->get(), mode) != 0)
    return system_failure(path.native());
  return success;
}

Result<Fd> open_lock_file(const Path& path) { return open_regular_file(path, 0); }

Result<bool> is_locked(const Fd& file) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return true;
    return system_failure("cannot test the lock");
  }
  flock(file.get(), LOCK_UN);
  return false;
}

std::vector<LockHolder> lock_holders(const Fd& file, std::size_t limit) {
  std::vector<LockHolder> holders;
  struct stat info{};
  if (fstat(file.get(), &info) != 0) return holders;
  for (const std::string& pid : pids_with_flock_on(info)) {
    LockHolder holder{parse_integer(pid).value_or(0), command_of(pid)};
    if (holder.command.empty()) continue;
    const std::string children = read_head(fmt::format("/proc/{0}/task/{0}/children", pid));
    if (!children.empty()) holder.child_command = command_of(children.substr(0, children.find(' ')));
    holders.push_back(std::move(holder));
    if (holders.size() == limit) break;
  }
  return holders;
}

}  // namespace lastcall::io
