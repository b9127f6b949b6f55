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

  std::size_t webhooks = 0;

  /// Part of the configuration was skipped, so the user's intent is unknown: force only for Spot, and never abandon.
  bool config_degraded = false;
};

}  // namespace lastcall::core
