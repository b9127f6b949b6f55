#pragma once

#include <filesystem>
#include <vector>

#include "lastcall/core/names.hpp"
#include "lastcall/core/result.hpp"

namespace lastcall::workload {

enum class Grade : std::uint8_t { ok, warn, fail, skip };
constexpr auto names_of(Grade /*tag*/) { return names("ok", "warn", "fail", "skip"); }

/// One line of `lastcall doctor`.
struct Finding {
  std::string id;
  Grade grade = Grade::ok;
  std::string message;
  /// Each line is a shell command that is safe to paste as it is, or a comment.
  std::string fix{};
  bool needs_policy = false;  ///< the fix is to attach `lastcall policy`. `doctor` writes it, as it knows the role
};

using Findings = std::vector<Finding>;

/// The finding for a harmless trial of an IAM action. AWS checks permission first, so any other error of its own means
/// that the action is allowed. `cost` says what is lost without it.
Finding permission_finding(std::string_view action, const Result<>& tried, Grade if_denied, std::string_view cost);

/// Makes each line a comment, for a fix.
std::string comment(std::string_view text);

/// The fix that sets SECTION.enabled in a file of its own under `config_folder`, and reloads.
std::string enable_fix(std::string_view section, const std::filesystem::path& config_folder);

}  // namespace lastcall::workload
