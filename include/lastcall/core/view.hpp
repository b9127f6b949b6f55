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
  std::optional<NoticeKind> rehearses{};
  std::string reason{};
  std::string user{};
};

/// What is known of the lifecycle hooks of the instance's group.
struct GroupView {
  bool wants_hooks = true;  ///< `autoscaling.lifecycle_hooks` is not empty
  bool aws_drains = false;
  std::optional<std::vector<LifecycleHook>> hooks;  ///< ours. None until they are known
  std::optional<std::string> refusal;               ///< why they cannot be held or completed
};

struct View {
  Phase phase = Phase::watching;
  DrainContext context;
  std::optional<Duration> time_left;
  std::vector<NoticeView> notices;
  std::vector<Wait> waiting;
  std::size_t items = 0;
  std::size_t running_scripts = 0;
  std::size_t pending_calls = 0;  ///< reports to deliver, and termination hooks to complete
  std::optional<Episode> episode;
  std::optional<Episode> last_episode;
  std::optional<WallTime> drain_began;
  std::optional<WallTime> drain_ended;
  std::optional<std::string> group;
  std::optional<GroupView> lifecycle;  ///< none if the instance is in no group
  bool observe_only = false;
  bool accepting_work = true;
  std::optional<WallTime> stop_by;
  /// What each kind of notice would do here, named as in NoticeView.
  std::map<NoticeKind, std::string_view> actions;
  std::vector<std::string> warnings;
};

Phase phase_of(const State& state);
/// Whether the host is only being watched, with no notice and nothing left to settle.
bool at_rest(const State& state);
/// `clustered` says that a scheduler could move this host's work.
View view(const State& state, Timestamp moment, bool clustered = false);

/// Whether a shutdown should still be kept waiting.
bool delays_shutdown(const State& state, Instant now);

}  // namespace lastcall::core
