#include "lastcall/io/trusted_users.hpp"

#include "lastcall/io/trust.hpp"
#include "lastcall/io/users.hpp"

namespace lastcall::io {

TrustedUsers::TrustedUsers(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (const auto uid = find_user(name)) uids_.push_back(*uid);
  }
}

Result<> TrustedUsers::check(const Path& file) const {
  const auto trusted = check_trust(file, uids_);
  if (trusted) return success;
  const Failure& failure = trusted.error();
  // The scheduler's installer chose that owner, so changing it is no fix.
  if (failure.code == wrong_owner)
    return fail(Cause::denied, "{}; agent.trusted_users can name that user", failure.message);
  return Failure{failure.cause, failure.message_with_fix()};
}

Result<std::string> TrustedUsers::read(const Path& file, std::size_t limit) const {
  const auto trusted = check(file);
  return trusted ? read_file(file, limit) : trusted.error();
}

}  // namespace lastcall::io
