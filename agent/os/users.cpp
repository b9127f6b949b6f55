#include "lastcall/io/users.hpp"

#include <grp.h>
#include <pwd.h>

#include <array>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

using File = std::unique_ptr<std::FILE, decltype(&std::fclose)>;

struct Group {
  std::string name;
  gid_t gid = 0;
  std::vector<std::string> members{};
};

std::optional<std::uint32_t> parse_id(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number >= UINT32_MAX) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

std::optional<Account> search_users(const std::function<bool(const Account&)>& matches) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): it does not see unique_ptr close the file
  const File file{std::fopen("/etc/passwd", "re"), std::fclose};
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* read = nullptr;
  while (file && fgetpwent_r(file.get(), &entry, buffer.data(), buffer.size(), &read) == 0) {
    Account user{.uid = entry.pw_uid, .gid = entry.pw_gid, .name = entry.pw_name};
    if (entry.pw_dir) user.home = entry.pw_dir;
    if (matches(user)) return user;
  }
  return std::nullopt;
}

std::vector<Group> all_groups() {
  const File file{std::fopen("/etc/group", "re"), std::fclose};
  std::vector<char> buffer(std::size_t{256} * 1024);  // a line lists every member
  group entry{};
  group* read = nullptr;
  std::vector<Group> groups;
  while (file && fgetgrent_r(file.get(), &entry, buffer.data(), buffer.size(), &read) == 0) {
    Group& added = groups.emplace_back(Group{entry.gr_name, entry.gr_gid});
    // NOLINTNEXTLINE(cppcoreguidelines-pro-bounds-pointer-arithmetic)
    for (char** member = entry.gr_mem; *member; ++member) added.members.emplace_back(*member);
  }
  return groups;
}

}  // namespace

Result<Account> find_account(const std::string& user) {
  if (const std::vector<std::string> parts = split(user, ':'); parts.size() == 2) {
    const auto uid = parse_id(parts[0]);
    const auto gid = parse_id(parts[1]);
    if (uid && gid) return Account{*uid, *gid, {*gid}};
  }
  auto found = search_users([&](const Account& each) { return each.name == user; });
  if (!found)
    return fail(Cause::absent, "there is no user {} in /etc/passwd; make it, or write UID:GID", printable(user, 100));
  found->groups.push_back(found->gid);
  for (const Group& each : all_groups()) {
    if (std::ranges::count(each.members, user) > 0) found->groups.push_back(each.gid);
  }
  return *found;
}

Result<gid_t> find_group(const std::string& group) {
  if (const auto gid = parse_id(group)) return *gid;
  const std::vector<Group> groups = all_groups();
  if (const auto found = std::ranges::find(groups, group, &Group::name); found != groups.end()) return found->gid;
  return fail(Cause::absent, "there is no group {} in /etc/group; make it, or write its GID", printable(group, 100));
}

Result<uid_t> find_user(const std::string& user) {
  if (const auto uid = parse_id(user)) return *uid;
  if (const auto found = search_users([&](const Account& each) { return each.name == user; })) return found->uid;
  return fail(Cause::absent, "there is no user {} in /etc/passwd", printable(user, 100));
}

std::string user_name(uid_t uid) {
  const auto found = search_users([&](const Account& each) { return each.uid == uid; });
  return found ? found->name : std::to_string(uid);
}

}  // namespace lastcall::io
