#pragma once

#include "lastcall/core/state.hpp"

// The state as shown in status, metrics and reports.
namespace lastcall::core {

struct NoticeView {
  NoticeKind kind = NoticeKind::manual;
  std::string detail;
  std::string_view action;  ///< notify, cordon, hooks or drain
  WallTime seen;
  std::optional<WallTime> deadline;
};

struct View {
  Phase phase = Phase::watching;
  DrainContext context;
  std::optional<Duration> time_left;
  std::vector<NoticeView> notices;
  std::vector<Wait> waiting;
  std::size_t items = 0;
  std::size_t running_scripts = 0;
  std::optional<Episode> episode;
  std::optional<Episode> last_episode;
  std::optional<WallTime> drain_began;
  std::optional<WallTime> drain_ended;
  std::optional<std::string> group;
  std::vector<std::string> warnings;
};

Phase phase_of(const State& state);
View view(const State& state, Timestamp moment);

/// Whether a shutdown should still be kept waiting.
bool delays_shutdown(const State& state, Instant now);

}  // namespace lastcall::core
