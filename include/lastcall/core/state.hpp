#pragma once

#include <deque>
#include <random>

#include "lastcall/core/event.hpp"
#include "lastcall/core/latency.hpp"
#include "lastcall/core/settings.hpp"

namespace lastcall::core {

/// The state of a call that is retried until it works.
struct RetryState {
  bool in_flight = false;
  Instant not_before = Instant::min();   ///< from our own back-off
  Instant retry_after = Instant::min();  ///< from the server's Retry-After
  std::optional<Instant> first_start;
  Instant last_start = Instant::min();
  std::optional<Answer> failure;  ///< the latest answer, unless that was `done`
  std::optional<Instant> failing_since;
  int failures = 0;  ///< in a row
  int repeats = 0;   ///< answers in a row with the same status as the latest

  [[nodiscard]] bool is(Status status) const { return failure && failure->is(status); }
  [[nodiscard]] bool throttled() const { return failure && failure->throttled; }
  /// Makes the next try due now. The server's Retry-After still applies.
  void skip_backoff() { not_before = Instant::min(); }
  /// Forgets past failures. A call in flight still gets its answer.
  void start_over() { *this = {.in_flight = in_flight, .last_start = last_start}; }
};

struct ScriptProgress {
  Script script;
  RetryState start{};  ///< in flight while the script runs
  std::optional<Result<>> exit{};
  std::optional<Instant> stopped{};
  bool ended = false;

  /// It is running, or is being tried again for want of a process.
  [[nodiscard]] bool active() const { return start.first_start && !ended; }
};

/// The part of a StageRun that is not saved.
struct StageProgress {
  Stage stage = Stage::notice;
  RetryState list;
  std::optional<std::vector<ScriptProgress>> scripts;  ///< none until they are listed
  bool wanted = false;  ///< set by `run_stage` in each step. If it is not set, the scripts are stopped
};

struct TrackedItem {
  Item item;
  RetryState ask;
  RetryState force;
  std::optional<Instant> accepted;       ///< when a request was accepted. Cleared once the item is seen stopping
  std::optional<Instant> leaving_since;  ///< when it was first seen stopping
  std::optional<Instant> wave_began;     ///< when all earlier waves had gone
  bool ignored_ask = false;              ///< an accepted request did nothing, so another one does not delay force
  bool forced = false;                   ///< a request that counts as force has taken effect, or may have
  bool given_up = false;

  [[nodiscard]] bool leaving() const { return accepted || item.leaving; }
};

/// A workload's state in the current drain.
struct WorkloadDrainState {
  std::optional<PrepareRequest> request;  ///< of the latest Prepare
  Instant requested_at;                   ///< when that last changed
  bool prepared = false;                  ///< `prepare` has worked, and is not waited for any more
  bool was_prepared = false;  ///< a Prepare at this level has been answered `done`, so later ones are rechecks
  Duration prepare_took{};

  RetryState watch;
  std::optional<Instant> watch_listed;  ///< when the running watch first listed the items
  bool listed = false;                  ///< `items` is up to date, because the latest watch listed them
  std::map<std::string, TrackedItem> items;

  Latency latency;  ///< of removals
  Instant last_answer = Instant::min();
};

struct WorkloadState {
  WorkloadId id{};
  Traits traits;
  // These two must never be in flight together, so they are kept across drains.
  RetryState prepare;
  RetryState undo;
  std::optional<WorkloadDrainState> drain_state;
  bool cleanup_pending = false;
};

/// One of our lifecycle hooks, while it is held.
struct HeldHook {
  Serial serial{};
  Transition transition = Transition::terminating;
  RetryState call;
  std::optional<LifecycleResult> sent;  ///< the result that the latest call sent. None for a heartbeat
  Instant last_heartbeat;               ///< when the last accepted heartbeat was sent, or the hook opened
  Instant next_heartbeat;
  bool throttled = false;  ///< other hosts compete for the quota, so heartbeats are sent as late as is safe
  bool confirmed = false;  ///< a heartbeat has been accepted
};

/// One of the two look-ups in Auto Scaling: the instance, and the group's hooks.
struct Lookup {
  RetryState retry;
  bool stale = true;  ///< there is no answer yet, or something has changed since
  int answers = 0;    ///< since it was last invalidated
};

/// Replies in a row that do not list the instance.
struct EmptyReplies {
  int count = 0;
  Instant first;
  Instant last;
};

/// The agent's one record of its Auto Scaling group.
struct GroupState {
  Lookup instance;
  Lookup hook_list;
  bool current = false;  ///< `member` was read since the target state last changed
  EmptyReplies empty_replies;
  std::optional<Membership> member;
  std::optional<std::vector<LifecycleHook>> hooks;  ///< only ours
  bool aws_drains = false;  ///< a termination hook of EKS or ECS holds a scale-in while AWS drains
  std::map<std::string, HeldHook> held_hooks;
};

struct GateState {
  RetryState check;
  bool checking_late = false;  ///< the latest check began after the timeout
  std::optional<event::ReadinessChecked> readiness;
  bool readiness_is_late = false;
  std::vector<Problem> failed_scripts;
  std::vector<Problem> failing_scripts;  ///< so far in this run of the scripts
  Instant next_pass = Instant::min();
  std::vector<std::string> logged;  ///< the conditions that were last logged
};

enum class StateFileStatus : std::uint8_t {
  reading,     ///< the disk has not answered
  unverified,  ///< it is from another boot, and this instance's id is not known yet
  in_use,      ///< it has been loaded or rejected, and may now be overwritten
};

struct StateFileState {
  StateFileStatus status = StateFileStatus::reading;
  std::optional<PersistentState> saved;  ///< while it is unverified
  std::map<NoticeKind, Event> polls;     ///< the latest from each path, kept until the file is in use
  Instant since;                         ///< when it came into use
  bool from_earlier_boot = false;
};

/// What this process has seen on the Spot path, apart from the notice itself.
struct SpotState {
  std::optional<Instant> empty_since;
  std::optional<WallTime> last_time;  ///< in the latest poll that had a notice
  std::optional<std::string> warning;
};

struct ShutdownState {
  bool announced = false;  ///< systemd or logind told this process, so it is not only from the state file
  RetryState check;
};

struct State {
  Settings settings;
  PersistentState persistent;

  // The rest starts empty in each process, and is rebuilt by polling and listing again.
  std::minstd_rand random;
  Instant started;
  StateFileState state_file;
  bool work_was_refused = false;  ///< by the last process, and this one cannot tell yet whether that still holds
  std::set<NoticeKind> answered_sources;  ///< the metadata paths that have answered
  SpotState spot;
  std::optional<TargetState> last_target;  ///< in the latest poll
  ShutdownState shutdown;
  std::map<Serial, StageProgress> stages;
  std::vector<WorkloadState> workloads;
  GroupState group;
  GateState gate;
  std::map<Serial, RetryState> deliveries;
  std::optional<DrainContext> planned;  ///< what the plan was last logged for, while only observing

  WorkloadState& operator[](WorkloadId id) { return workloads.at(static_cast<std::size_t>(id)); }
};

}  // namespace lastcall::core
