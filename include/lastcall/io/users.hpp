#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "lastcall/core/result.hpp"

// Users, from /etc/passwd and /etc/group alone: a static binary cannot load the modules that ask a directory service.

namespace lastcall::io {

/// Whom a process runs as.
struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups{};
  std::string name{};  ///< empty if it was given by numbers
  std::string home = "/";
};

/// `user` is a name, or UID:GID.
Result<Account> find_account(const std::string& user);

/// `group` is a name, or a GID in digits.
Result<gid_t> find_group(const std::string& group);

/// `user` is a name, or a UID in digits.
Result<uid_t> find_user(const std::string& user);

/// The UID in digits, if it has no name.
std::string user_name(uid_t uid);

}  // namespace lastcall::io
