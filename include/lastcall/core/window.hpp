#pragma once

#include "lastcall/core/persistent_state.hpp"
#include "lastcall/core/settings.hpp"
#include "lastcall/core/workload.hpp"

namespace lastcall::core {

/// From a Spot notice to the interruption.
inline constexpr Duration spot_warning = 2min;

/// The reserve is at most a quarter of a window, or a short one would be all reserve.
inline Duration capped_reserve(Duration reserve, Duration window) { return std::min(reserve, window / 4); }

/// From a Spot notice to its cutoff.
inline Duration spot_cutoff(Duration reserve) { return spot_warning - capped_reserve(reserve, spot_warning); }

/// The time from learning a deadline to reaching it. For a Spot notice with the default reserve:
///
///     0 s    start                 workloads are prepared, and `pre-drain` scripts start
///     30 s   quarter()             `pre-drain` scripts are stopped
///     60 s   half()                `drain` scripts start at the latest. Only `force_early` forces before this
///     80 s   force_time()          an item with a 30 s grace period is forced
///     110 s  cutoff()              waiting ends, and `post-drain` scripts start
///     117 s  script_limit()        they are stopped
///     119 s  release_limit()       the lifecycle hook is completed at the latest
///     120 s  end
struct Window {
  Instant start;
  Instant end;
  Duration reserve{};  ///< kept free at the end, for `post-drain` scripts and the report
  bool hard = false;   ///< items may be forced to meet `end`
  Instant no_force_before = half();

  static Window of(const Deadline& deadline, const Settings& settings);

  [[nodiscard]] Instant quarter() const { return start + (end - start) / 4; }
  [[nodiscard]] Instant half() const { return start + (end - start) / 2; }
  [[nodiscard]] Instant cutoff() const { return end - reserve; }

  [[nodiscard]] ForceTimes force_times() const { return {no_force_before, cutoff()}; }

  /// force time = deadline − reserve − grace period − the server's latency
  [[nodiscard]] Instant force_time(const Item& item, Duration latency) const {
    const Instant usual = force_times().of(item.grace + item.force_margin + latency);
    return std::max(std::min(usual, quarter()), usual - item.force_early);
  }

  // The reserve is shared out in proportion, so that a short one still has room for each step.

  /// How long past the cutoff a script or an item that was told to stop is waited for.
  [[nodiscard]] Duration exit_margin() const { return reserve / 4; }
  /// Keeps 30% of the reserve, and at most 3 s, to kill the script and send the report.
  [[nodiscard]] Instant script_limit() const { return end - std::min<Duration>(3s, reserve * 3 / 10); }
  /// Keeps 10% of the reserve for completing the lifecycle hook.
  [[nodiscard]] Instant release_limit() const { return end - reserve / 10; }
};

/// When a stage's scripts are stopped: at `limit` of the window. With no hard deadline, `hooks.timeout` also applies.
Instant stage_end(const Settings& settings, const std::optional<Window>& window, Instant began,
                  Instant (Window::*limit)() const);

}  // namespace lastcall::core
