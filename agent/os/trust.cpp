#include "lastcall/io/trust.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

constexpr int max_links = 40;

Failure untrusted(const Path& path, std::string_view why, std::string_view command) {
  return {.cause = Cause::denied,
          .message = fmt::format("not trusted: {} is {}", path.native(), why),
          .fix = fmt::format("{} {}", command, shell_quote(path))};
}

Result<> check_step(const Path& path, const struct stat& info, bool is_parent) {
  if (info.st_uid != 0 && info.st_uid != geteuid())
    return untrusted(path, fmt::format("owned by user {}", info.st_uid), "chown -h root");
  const bool sticky = is_parent && S_ISDIR(info.st_mode) && (info.st_mode & S_ISVTX) != 0;
  if (!S_ISLNK(info.st_mode) && !sticky && (info.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return untrusted(path, "writable by others", "chmod go-w");
  return success;
}

}  // namespace

Result<> check_trust(const Path& path) {
  std::error_code error;
  const Path whole = std::filesystem::absolute(path, error);
  if (error) return system_failure(path.native(), error.value());

  // Walk the path as the kernel does. Resolving it first would hide who owns the links.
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
    if (error || ++links > max_links) return system_failure(path.native(), error ? error.value() : ELOOP);
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  if (lstat(here.c_str(), &info) != 0) return system_failure(path.native());
  return check_step(here, info, false);
}

}  // namespace lastcall::io
