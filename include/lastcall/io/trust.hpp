#pragma once

#include "lastcall/io/files.hpp"

namespace lastcall::io {

/// Succeeds only where nobody but root or this process's user can change or replace what `path` names.
/// That takes in every folder and link on the way to it; a sticky folder on the way is fine.
Result<> check_trust(const Path& path);

Result<std::string> read_trusted(const Path& path, std::size_t limit);

}  // namespace lastcall::io
