#pragma once

#include "lastcall/io/files.hpp"

namespace lastcall::io {

/// The `code` of a Failure where a file or a folder has an owner who is not trusted.
inline constexpr std::string_view wrong_owner = "owner";

/// Succeeds only if nobody but root, this process's user and `also` can change or replace the file. It checks every
/// folder and link in the path. A parent folder may be writable by others if it is sticky. In a pod, so may any folder
/// on a read-only mount, if root owns it and the entry that is used.
///
/// A failure has a `fix` only if that changes nothing but the file itself or a folder that is lastcall's own.
Result<> check_trust(const Path& path, const std::vector<uid_t>& also = {});

Result<std::string> read_trusted(const Path& path, std::size_t limit);

}  // namespace lastcall::io
