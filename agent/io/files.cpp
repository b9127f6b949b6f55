#include "lastcall/io/files.hpp"

#include <system_error>

#include "lastcall/io/trust.hpp"

namespace lastcall::io {

Failure system_failure(std::string_view object, int error) {
  Cause cause = Cause::transient;
  if (error == ENOENT) cause = Cause::absent;
  if (error == EACCES || error == EPERM) cause = Cause::denied;
  if (error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE || error == ETXTBSY)
    cause = Cause::throttled;
  return {cause, fmt::format("{}: {}", object, std::generic_category().message(error)),
          std::string{error == ENOSPC || error == EDQUOT ? disk_full : ""}};
}

Result<std::string> read_trusted(const Path& path, std::size_t limit) {
  if (const auto trusted = check_trust(path); !trusted)
    return Failure{trusted.error().cause, trusted.error().message_with_fix()};
  return read_file(path, limit);
}

}  // namespace lastcall::io
