#pragma once

#include "lastcall/io/files.hpp"

namespace lastcall::io {

/// Succeeds only if nobody but root or this process's user can change or replace the file. It checks every folder and
/// link in the path. A parent folder may be writable by others if it is sticky.
Result<> check_trust(const Path& path);

Result<std::string> read_trusted(const Path& path, std::size_t limit);

}  // namespace lastcall::io
