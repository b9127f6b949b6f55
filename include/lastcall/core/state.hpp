#pragma once

#include <deque>
#include <random>

#include "lastcall/core/event.hpp"
#include "lastcall/core/latency.hpp"
#include "lastcall/core/settings.hpp"

namespace lastcall::core {

/// A call that is repeated until it works.
struct Attempt {
  bool busy = false;
  Instant not_before = Instant::min();   ///< by our own back-off
  Instant retry_after = Instant::min();  ///< by the server's wish
  std::optional<Instant> first_start;
  Instant last_start = Instant::min();
  std::optional<Answer> failure;  ///< the latest answer, unless that was `done`
  std::optional<Instant> failing_since;
  int failures = 0;  ///< in a row
  int repeats = 0;   ///< answers in a row with the latest one's status

  [[nodiscard]] bool is(Status status) const { return failure && failure->is(status); }
  [[nodiscard]] bool throttled() const { return failure && failure->throttled; }
  /// Forgets past failures. A call under way is still answered.
  void start_over() { *this = {.busy = busy, .last_start = last_start}; }
};

/// The live side of a StageRun.
struct Runner {
  Stage stage = Stage::notice;
  Attempt list;
  std::optional<std::deque<Script>> todo;  ///< once listed; the first is the one that runs
  Attempt start;                           ///< busy while that script runs
  std::optional<Result<>> exit;
  std::optional<Instant> stopped;
  bool tended = false;  ///< by this step; a runner that nothing tends is stopped
};

struct Tracked {
  Item item;
  Attempt ask;
  Attempt force;
  std::optional<Instant> accepted;       ///< when a request was, until the item is seen leaving
  std::optional<Instant> leaving_since;  ///< as seen
  std::optional<Instant> wave_began;     ///< when all waves before it had gone
  bool ignored_ask = false;              ///< a request was accepted and did nothing, so the next does not put off force
  bool forced = false;                   ///< a forced request has had its effect, or may have
  bool given_up = false;

  [[nodiscard]] bool leaving() const { return accepted || item.leaving; }
};

/// A workload's part in the present drain.
struct Engagement {
  std::optional<PrepareRequest> request;  ///< what the latest Prepare said
  Instant requested_at;                   ///< when that last changed
  bool prepared = false;
  bool recheck = false;  ///< `request` has been carried out once
  Duration prepare_took{};

  Attempt watch;
  std::optional<Instant> watch_listed;  ///< when the running watch first listed the items
  bool listed = false;                  ///< `items` is current: the latest watch got as far as listing them
  std::map<std::string, Tracked> items;

  Latency latency;  ///< of removals
  Instant last_answer = Instant::min();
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

/// One of the two questions to Auto Scaling.
struct Lookup {
  Attempt attempt;
  bool stale = true;  ///< an answer is needed: there is none, or something has changed since
  int answers = 0;    ///< since it was last made afresh
};

/// What is known of the Auto Scaling group.
struct GroupState {
  Lookup instance;
  Lookup hook_list;
  bool current = false;   ///< `member` was read since the target state last changed
  int empty_replies = 0;  ///< in a row
  std::optional<Membership> member;
  std::optional<std::vector<LifecycleHook>> hooks;  ///< ours
  std::map<std::string, Hold> holds;
};

struct GateState {
  Attempt check;
  bool checking_late = false;  ///< the latest check began after the timeout
  std::optional<event::ReadinessChecked> readiness;
  bool readiness_is_late = false;
  std::vector<Problem> failed_hooks;
  std::vector<Problem> failing_hooks;  ///< so far in this pass
  Instant next_pass = Instant::min();
  std::vector<std::string> told;  ///< what the log last said was awaited
};

enum class JournalStatus : std::uint8_t {
  reading,     ///< the disk has not answered
  unverified,  ///< it is from another boot, and this instance's id is not known yet
  in_use,      ///< `facts` has what was ours in it, and may be written over it
};

struct JournalState {
  JournalStatus status = JournalStatus::reading;
  std::optional<Facts> saved;   ///< while it is unverified
  std::map<Kind, Event> polls;  ///< the latest from each source, until it is in use
  Instant since;                ///< when it came into use
  bool from_earlier_boot = false;
};

/// What this process has seen of the Spot path, besides a notice.
struct SpotState {
  std::optional<Instant> empty_since;
  std::optional<WallTime> last_time;  ///< as the latest poll read it
  std::optional<std::string> warning;
};

struct ShutdownState {
  bool announced = false;  ///< to this process, rather than read from the journal
  Attempt check;
};

struct State {
  Settings settings;
  Facts facts;

  // The rest starts empty in each process, and is rebuilt by looking again.
  std::minstd_rand random;
  Instant started;
  JournalState journal;
  std::set<Kind> heard;  ///< sources that have answered
  SpotState spot;
  std::optional<TargetState> last_target;  ///< as the latest poll read it
  ShutdownState shutdown;
  std::map<Serial, Runner> runners;
  std::vector<WorkloadState> workloads;
  GroupState group;
  GateState gate;
  std::map<Serial, Attempt> deliveries;

  WorkloadState& operator[](WorkloadId id) { return workloads.at(static_cast<std::size_t>(id)); }
};

}  // namespace lastcall::core
