#include "lastcall/io/users.hpp"

#include <pwd.h>

#include <array>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

struct User {
  std::string name;
  uid_t uid = 0;
};

std::optional<User> search_users(const std::function<bool(const User&)>& matches) {
  const std::unique_ptr<std::FILE, decltype(&std::fclose)> file{std::fopen("/etc/passwd", "re"), std::fclose};
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* read = nullptr;
  while (file && fgetpwent_r(file.get(), &entry, buffer.data(), buffer.size(), &read) == 0) {
    if (User user{entry.pw_name, entry.pw_uid}; matches(user)) return user;
  }
  return std::nullopt;
}

}  // namespace

Result<uid_t> find_user(const std::string& user) {
  if (const auto number = parse_integer(user); number && *number >= 0 && *number < UINT32_MAX)
    return static_cast<uid_t>(*number);
  if (const auto found = search_users([&](const User& each) { return each.name == user; })) return found->uid;
  return fail(Cause::absent, "there is no user {} in /etc/passwd", printable(user, 100));
}

std::string user_name(uid_t uid) {
  const auto found = search_users([&](const User& each) { return each.uid == uid; });
  return found ? found->name : std::to_string(uid);
}

}  // namespace lastcall::io
