#pragma once

#include "lastcall/report/status.hpp"

// Answers "is this host protected, and from what?".

namespace lastcall::report {

/// A way of being unprotected. The names are public: in status, in metrics and in the alert rules.
enum class Gap : std::uint8_t {
  observe_only,
  metadata,
  config_skipped,
  nothing_to_drain,
  workload,
  hook_script,
  no_lifecycle_hook,
  lifecycle_api,
  shutdown,
};
constexpr auto names_of(Gap /*tag*/) {
  return names("observe-only", "metadata", "config-skipped", "nothing-to-drain", "workload", "hook-script",
               "no-lifecycle-hook", "lifecycle-api", "shutdown");
}

struct Unprotected {
  Gap gap = Gap::metadata;
  std::string message;
};

struct Protection {
  core::YesNo is_protected = core::YesNo::unknown;  ///< unknown until the host has been checked
  std::vector<Unprotected> gaps;
  /// What each kind of notice would do. One that would be missed, or would not be waited for, is left out.
  std::map<core::NoticeKind, std::string_view> notices;
};

Protection protection_of(const Snapshot& snapshot);

/// The `protection` object of the status.
json::Value describe_protection(const Snapshot& snapshot);

}  // namespace lastcall::report
