#include "lastcall/io/trust.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/users.hpp"

namespace lastcall::io {
namespace {

constexpr int max_links = 40;
constexpr mode_t writable_by_others = S_IWGRP | S_IWOTH;

/// Whether its owner or mode can be changed without harm. Something else may depend on those of /home/app or /srv.
bool is_ours_to_change(const Path& step, const struct stat& info, const Path& named) {
  if (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode)) return false;  // such as /dev/null
  if (step == named && (!S_ISDIR(info.st_mode) || step.extension() == ".d" || step.filename() == "hooks")) return true;
  return std::ranges::any_of(std::array{"/etc/lastcall/", "/var/lib/lastcall/", "/run/lastcall/"},
                             [&](const char* own) { return (step.native() + "/").starts_with(own); });
}

/// The kubelet makes the folder of a ConfigMap or a Secret writable by all, and then mounts it read-only.
bool is_pod_volume(const Path& folder) {
  struct stat info{};
  struct statvfs mount{};
  return in_pod() && lstat(folder.c_str(), &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == 0 &&
         (info.st_mode & writable_by_others) != 0 && statvfs(folder.c_str(), &mount) == 0 &&
         (mount.f_flag & ST_RDONLY) != 0;
}

Result<> check_step(const Path& step, const struct stat& info, bool is_parent, const Path& named,
                    const std::vector<uid_t>& also) {
  const auto untrusted = [&](std::string_view why, std::string_view command, std::string_view code) {
    Failure failure{Cause::denied, fmt::format("not trusted: {} is {}", step.native(), why), std::string{code}};
    if (is_ours_to_change(step, info, named)) {
      failure.fix = fmt::format("{} {}", command, shell_quote(step));
    } else {
      failure.message += "; use a place that only root can change";
    }
    return failure;
  };
  const bool allowed = info.st_uid == geteuid() || std::ranges::count(also, info.st_uid) > 0;
  if (info.st_uid != 0 && (!allowed || is_pod_volume(step.parent_path())))
    return untrusted("owned by user " + user_name(info.st_uid), "chown -h root", wrong_owner);
  const bool sticky = is_parent && S_ISDIR(info.st_mode) && (info.st_mode & S_ISVTX) != 0;
  if (!S_ISLNK(info.st_mode) && !sticky && (info.st_mode & writable_by_others) != 0 && !is_pod_volume(step))
    return untrusted("writable by others", "chmod go-w", "");
  return success;
}

}  // namespace

Result<> check_trust(const Path& path, const std::vector<uid_t>& also) {
  std::error_code error;
  const Path whole = std::filesystem::absolute(path, error);
  if (error) return system_failure(path.native(), error.value());

  const Path named = whole.lexically_normal();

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
    if (auto checked = check_step(step, info, true, named, also); !checked) return checked;
    if (!S_ISLNK(info.st_mode)) {
      here = step;
      continue;
    }
    const Path target = std::filesystem::read_symlink(step, error);
    if (error || ++links > max_links) return system_failure(path.native(), error ? error.value() : ELOOP);
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  if (lstat(here.c_str(), &info) != 0) return system_failure(path.native());
  return check_step(here, info, false, named, also);
}

}  // namespace lastcall::io
