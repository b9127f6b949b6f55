#pragma once

#include "lastcall/io/files.hpp"

namespace lastcall::io {

/// Who may own a scheduler's credentials, besides root: `agent.trusted_users`. Each method reads the disk.
class TrustedUsers {
 public:
  TrustedUsers() = default;
  /// A user who does not exist yet owns nothing.
  explicit TrustedUsers(const std::vector<std::string>& names);

  /// As `check_trust`, with the fix in the failure's message.
  [[nodiscard]] Result<> check(const Path& file) const;
  [[nodiscard]] Result<std::string> read(const Path& file, std::size_t limit) const;

 private:
  std::vector<uid_t> uids_;
};

}  // namespace lastcall::io
