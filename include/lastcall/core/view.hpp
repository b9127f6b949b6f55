#pragma once

#include "lastcall/core/state.hpp"

// The state as people are shown it.
namespace lastcall::core {

struct NoticeView {
  Kind kind = Kind::manual;
  std::string detail;
  std::string_view action;  ///< notify, cordon, hooks or drain
  WallTime seen;
  std::optional<WallTime> deadline;
};

struct View {
  Phase phase = Phase::watching;
  Occasion occasion;
  std::optional<Duration> time_left;
  std::vector<NoticeView> notices;
  std::vector<Wait> waiting;
  std::size_t items = 0;
  std::optional<Episode> episode;
  std::optional<Episode> last_episode;
  std::optional<WallTime> drain_began;
  std::optional<WallTime> drain_ended;
  std::optional<std::string> group;
  std::vector<std::string> warnings;
};

Phase phase_of(const State& state);
View view(const State& state, Moment moment);

/// Whether a shutdown should still be kept waiting.
bool delays_shutdown(const State& state, Instant now);

}  // namespace lastcall::core
