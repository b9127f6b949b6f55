#pragma once

#include <map>
#include <vector>

#include "lastcall/core/types.hpp"

namespace lastcall::core {

enum class ShutdownAction : std::uint8_t { hooks, drain };
constexpr auto names_of(ShutdownAction /*tag*/) { return names("hooks", "drain"); }

inline constexpr Duration default_maintenance_lead = 30min;

/// What a `[hook.NAME]` table says about one hook script.
struct HookOptions {
  std::vector<std::string> run{};  ///< a program and its arguments. Empty for a script in the stage's folder
  std::string user{};              ///< empty for the agent's own
  std::optional<Duration> timeout{};
  std::vector<NoticeKind> notices{};  ///< it runs only for one of these. Empty for any
  bool parallel = false;
  bool operator==(const HookOptions&) const = default;
};

/// Which reports a receiver gets. An empty list allows all.
struct ReportFilter {
  std::vector<ReportType> events{};
  std::vector<NoticeKind> notices{};
  std::vector<Outcome> outcomes{};  ///< it applies only to `outcome` reports
  bool operator==(const ReportFilter&) const = default;
};

/// Past the position of any webhook, so it stays the same as those come and go. It is stored in the state file.
inline constexpr std::size_t eventbridge_receiver = 1'000'000;

/// As the log names it.
std::string receiver_name(std::size_t receiver);

/// The part of the configuration that decisions depend on.
struct Settings {
  bool observe_only = false;
  Duration reserve = 10s;
  Duration script_timeout = 1h;
  Duration scale_in_timeout = 2h;

  std::vector<std::string> lifecycle_hooks{"lastcall*"};
  LifecycleResult on_failure = LifecycleResult::proceed;

  Duration launch_timeout = 15min;
  LifecycleResult on_launch_timeout = LifecycleResult::abandon;

  DrainLevel rebalance_action = DrainLevel::notify;
  Duration rebalance_min_age = 10min;
  Duration rebalance_expire = 30min;

  std::optional<Duration> maintenance_lead;
  std::map<std::string, Duration> maintenance_lead_by_code;

  ShutdownAction shutdown_action = ShutdownAction::hooks;

  /// A webhook's key is its position in the configuration.
  std::map<std::size_t, ReportFilter> receivers;

  /// Part of the configuration was skipped, so the user's intent is unknown: force only for Spot, and never abandon.
  bool config_degraded = false;
};

}  // namespace lastcall::core
