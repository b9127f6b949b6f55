#pragma once

#include <deque>
#include <random>

#include "lastcall/core/event.hpp"
#include "lastcall/core/facts.hpp"
#include "lastcall/core/settings.hpp"

namespace lastcall::core {

/// A call that is repeated until it works.
struct Attempt {
  bool busy = false;
  Instant not_before = Instant::min();
  std::optional<Instant> first_start;
  std::optional<Instant> failing_since;
  std::optional<Failure> failure;  ///< the latest, until a success
  int failures = 0;

  [[nodiscard]] bool failed_as(Cause cause) const { return failure && failure->cause == cause; }
  /// Forgets past failures. A call under way is still answered.
  void start_over() { *this = {.busy = busy}; }
};

/// The live side of a StageRun.
struct Runner {
  Stage stage = Stage::notice;
  std::optional<std::deque<Script>> todo;  ///< once listed; the first is the one that runs
  bool running = false;
  std::optional<Result<>> exit;
  std::optional<Instant> stopped;
  bool tended = false;  ///< by this step; a runner that nothing tends is stopped
};

struct Tracked {
  Item item;
  Attempt ask;
  Attempt force;
  bool accepted = false;
  std::optional<Instant> wave_began;
  bool given_up = false;

  [[nodiscard]] bool leaving() const { return accepted || item.leaving; }
};

/// A workload's part in the present drain.
struct Engagement {
  std::optional<Brief> briefed;  ///< what the latest Prepare said
  bool prepared = false;
  Attempt watch;
  bool listed = false;
  bool watch_complete = false;
  std::map<std::string, Tracked> items;
};

struct WorkloadState {
  WorkloadId id{};
  Traits traits;
  // These two never overlap, and so outlive the engagement.
  Attempt prepare;
  Attempt undo;
  std::optional<Engagement> engagement;
  bool sweep_owed = false;
};

/// One of our lifecycle hooks, while it is held.
struct Hold {
  Serial serial{};
  Transition transition = Transition::terminating;
  Attempt call;
  std::optional<Verdict> sent;  ///< by the latest call; none for a heartbeat
  Instant last_beat;            ///< the latest time from which its timeout can have run
  Instant next_beat;
  bool crowded = false;    ///< other hosts want the same quota
  bool confirmed = false;  ///< a heartbeat has been accepted
};

/// What is known of the Auto Scaling group.
struct GroupState {
  Attempt describe_instance;
  Attempt describe_hooks;
  bool instance_stale = true;
  bool hooks_stale = true;
  bool described = false;
  std::optional<Membership> member;
  std::optional<std::vector<LifecycleHook>> hooks;  ///< ours
  std::map<std::string, Hold> holds;
};

struct GateState {
  Attempt check;
  bool last_check = false;  ///< the latest check was made after the timeout
  std::optional<event::ReadinessChecked> readiness;
  std::vector<Problem> failed_hooks;
  std::vector<Problem> failing_hooks;  ///< so far in this pass
  Instant next_pass = Instant::min();
  std::vector<std::string> told;  ///< what the log last said was awaited
};

struct State {
  Settings settings;
  Facts facts;

  // The rest starts empty in each process, and is rebuilt by looking again.
  std::minstd_rand random;
  Instant started;
  Duration skew{};  ///< what to add to the host's clock
  std::optional<WallTime> pending_time;
  std::set<Kind> heard;  ///< sources that have answered
  std::map<Serial, Runner> runners;
  std::vector<WorkloadState> workloads;
  GroupState group;
  GateState gate;
  std::map<Serial, Attempt> deliveries;

  WorkloadState& operator[](WorkloadId id) { return workloads.at(static_cast<std::size_t>(id)); }
};

}  // namespace lastcall::core
