#include "lastcall/io/trust.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

constexpr int most_links = 40;

Result<> check_step(const Path& path, const struct stat& info, bool on_the_way) {
  if (info.st_uid != 0 && info.st_uid != geteuid()) {
    return fail(Cause::denied, "not trusted: {} is owned by user {}; mend with: chown -h root {}", path.native(),
                info.st_uid, shell_quote(path));
  }
  const bool sticky = on_the_way && S_ISDIR(info.st_mode) && (info.st_mode & S_ISVTX) != 0;
  if (!S_ISLNK(info.st_mode) && !sticky && (info.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return fail(Cause::denied, "not trusted: {} is writable by others; mend with: chmod go-w {}", path.native(),
                shell_quote(path));
  }
  return success;
}

}  // namespace

Result<> check_trust(const Path& path) {
  std::error_code error;
  const Path whole = std::filesystem::absolute(path, error);
  if (error) return system_failure(path.native(), error.value());

  // Walked as the kernel would, since resolving it first would hide who owns the links.
  std::deque<Path> ahead{whole.begin(), whole.end()};
  Path here;
  struct stat info{};
  for (int links = 0; !ahead.empty();) {
    const Path step = ahead.front() == ".." ? here.parent_path() : (here / ahead.front()).lexically_normal();
    const bool stays = ahead.front().empty() || ahead.front() == ".";
    ahead.pop_front();
    if (stays) continue;
    if (lstat(step.c_str(), &info) != 0) return system_failure(path.native());
    if (auto checked = check_step(step, info, true); !checked) return checked;
    if (!S_ISLNK(info.st_mode)) {
      here = step;
      continue;
    }
    const Path target = std::filesystem::read_symlink(step, error);
    if (error || ++links > most_links) return system_failure(path.native(), error ? error.value() : ELOOP);
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  if (lstat(here.c_str(), &info) != 0) return system_failure(path.native());
  return check_step(here, info, false);
}

Result<std::string> read_trusted(const Path& path, std::size_t limit) {
  if (const auto trusted = check_trust(path); !trusted) return trusted.error();
  return read_file(path, limit);
}

}  // namespace lastcall::io
