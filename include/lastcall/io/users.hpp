#pragma once

#include <sys/types.h>

#include <string>

#include "lastcall/core/result.hpp"

// Users, from /etc/passwd alone: a static binary cannot load the modules that ask a directory service.

namespace lastcall::io {

/// `user` is a name, or a UID in digits.
Result<uid_t> find_user(const std::string& user);

/// The UID in digits, if it has no name.
std::string user_name(uid_t uid);

}  // namespace lastcall::io
