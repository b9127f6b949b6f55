#pragma once

#include "lastcall/aws/metadata.hpp"
#include "lastcall/core/view.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::report {

/// A limit for readers of the status, far above what the largest drain writes.
inline constexpr std::size_t max_status_size = std::size_t{64} * 1024 * 1024;

struct SourceHealth {
  std::optional<WallTime> last_success;
  std::string error;  ///< of the latest poll
  int failures = 0;   ///< in a row

  [[nodiscard]] bool healthy() const { return last_success && failures == 0; }
};

using Sources = std::map<core::NoticeKind, SourceHealth>;

/// Since this process started.
struct Counts {
  std::map<core::NoticeKind, int> notices;
  std::map<core::Outcome, int> outcomes;
};

/// Everything that the agent reports about itself at one moment. It holds no secret.
struct Snapshot {
  WallTime time;
  core::View view;
  std::optional<aws::Identity> identity;
  Sources sources;
  Counts counts;
  std::vector<std::string> config_errors;
  std::vector<std::string> warnings;
};

json::Value to_json(const Snapshot& snapshot);

/// Why a Spot notice or a scale-in would go unseen now, if one would.
std::optional<std::string> unwatched_reason(const Sources& sources);

/// For `systemctl status`.
std::string status_line(const Snapshot& snapshot);

}  // namespace lastcall::report
