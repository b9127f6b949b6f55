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
  /// It has never answered, or has failed three polls in a row.
  [[nodiscard]] bool blind() const { return !last_success || failures >= 3; }
};

using Sources = std::map<core::NoticeKind, SourceHealth>;

/// Since this process started.
struct Counts {
  std::map<core::NoticeKind, int> notices;
  std::map<core::Outcome, int> outcomes;
};

struct WorkloadSummary {
  std::string name;
  std::string drains;   ///< empty if there is nothing
  std::string problem;  ///< why a drain would not work now
  bool operator==(const WorkloadSummary&) const = default;
};

/// What the agent has found by looking at its own host.
struct HostCheck {
  std::vector<WorkloadSummary> workloads;
  bool clustered = false;              ///< a scheduler could move this host's work
  std::map<core::Stage, int> scripts;  ///< how many would run
  std::vector<std::string> script_problems;
  core::YesNo delays_shutdown = core::YesNo::unknown;
  bool operator==(const HostCheck&) const = default;
};

/// How the configuration's files compare with what runs.
enum class ConfigState : std::uint8_t { current, needs_reload, needs_restart, invalid };

/// Everything that the agent reports about itself at one moment. It holds no secret.
struct Snapshot {
  WallTime time;
  core::View view;
  std::optional<aws::Identity> identity;
  Sources sources;
  Counts counts;
  std::vector<std::string> config_errors;
  std::vector<std::string> warnings;
  std::optional<HostCheck> host{};  ///< none until the first check has ended
  ConfigState config = ConfigState::current;
  bool stopped = false;  ///< it is the last one of this process
};

json::Value to_json(const Snapshot& snapshot);

/// Why a Spot notice or a scale-in would go unseen now, if one would.
std::optional<std::string> unwatched_reason(const Sources& sources);

/// For `systemctl status`.
std::string status_line(const Snapshot& snapshot);

}  // namespace lastcall::report
