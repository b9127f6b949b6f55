#pragma once

#include "checker/notice_log.hpp"

namespace lastcall::sim {

/// The promises in docs/architecture.md, by their numbers.
enum class Promise : std::uint8_t {
  warns_work = 1,
  forces_only_by_deadline,
  survives_failures,
  never_stuck,
  touches_only_its_own,
  silent_at_rest,
  does_no_harm,
  earns_clean,
};

struct Violation {
  Promise promise;
  std::string what;
};

/// Checks the promises from outside the agent: by the servers' state, the scripts that ran, and status.json.
///
/// A fault delays only the duties that depend on the server or disk that failed. It excuses only what it makes
/// impossible, such as undoing a change that could not be saved.
class Checker {
 public:
  explicit Checker(World& world);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  /// Call it every second.
  void check();
  void on_reload() { reloaded_ = now(); }
  /// Whether the agent has had nothing to do for a while, so that every check has had its chance.
  [[nodiscard]] bool at_rest() const { return now() > rest_begins() + 20s; }

  NoticeLog notices;
  std::optional<Violation> violation;  ///< the first

 private:
  /// A change that the agent can make and must undo, as the Op that undoes it and its object.
  using Mark = std::pair<Op, std::string>;

  /// When a drain can have begun, going by the writes of status.json before and after.
  struct DrainStart {
    Duration earliest;
    Duration latest;
  };

  template <class... Args>
  void expect(bool holds, Promise promise, fmt::format_string<Args...> format, Args&&... args) {
    if (holds || violation) return;
    violation = {promise, fmt::format(format, std::forward<Args>(args)...)};
    world_.timeline.trace("VIOLATION", "promise {}: {}", static_cast<int>(promise), violation->what);
  }
  [[nodiscard]] Duration now() const { return world_.timeline.now(); }

  // checker.cpp: what is observed, and how long things may take.
  void observe();
  void observe_work();
  void on_agent_exit();
  /// By when work that was due at `from` must have reached these servers, and be done.
  [[nodiscard]] Duration due(Duration from, std::initializer_list<const Server*> servers,
                             Duration max_backoff = 15s) const;
  [[nodiscard]] Duration kube_due(Duration from, Duration max_backoff = 15s) const;
  [[nodiscard]] Duration aws_due(Duration from, std::initializer_list<const Server*> servers,
                                 Duration max_backoff = 15s) const;
  /// The time between two checks of something that the agent has already done. It grows with the episode's age.
  [[nodiscard]] Duration recheck_time(Duration usual) const;
  /// By when the agent must know of it.
  [[nodiscard]] Duration seen_by(const Pod& pod) const;
  [[nodiscard]] static bool must_leave(const Pod& pod);
  [[nodiscard]] static bool is_configured(const Unit& unit);
  /// Some work that is still here, and that the agent must have known of at `time`. Empty if there is none.
  [[nodiscard]] std::string work_left(Duration time, bool excuse_failing_servers) const;
  /// Whether a deadline that applied after `since` was too near at `time` to wait any longer.
  [[nodiscard]] bool out_of_time(Duration since, Duration time) const;

  // changes.cpp: is each change allowed?
  void check_change(const Change& change);
  void check_reason(const Change& change);
  void check_force(const Change& change);
  void check_nomad_deadline(const Change& change);
  void check_container_stop(const Change& change);
  void check_ownership(const Change& change);
  void check_termination_hook(const Change& change);
  void check_launch_hook(const Change& change, const GroupHook& hook);

  // duties.cpp: is each thing done in time?
  void check_pace();
  void check_marks_are_set(const RequiredDrain& drain);
  void check_work_is_told(const RequiredDrain& drain);
  [[nodiscard]] Duration force_time(const RequiredDrain& drain, const Work& work) const;
  void check_tasks_are_told(const RequiredDrain& drain);
  void check_local_work_is_told(const RequiredDrain& drain, Duration asked);
  [[nodiscard]] bool must_hold(const GroupHook& hook) const;
  void check_hook_timeout(const GroupHook& hook);
  void check_hooks_end();

  // rest.cpp: does everything end?
  [[nodiscard]] std::set<Mark> marks(bool by_agent) const;
  [[nodiscard]] Duration rest_begins() const;
  void check_undo();
  void check_call(const Server& server, const Call& call);

  // status.cpp: is what it says true?
  void check_status(const Disk::Job& write);
  void check_outcome(const json::Value& status, DrainStart start);

  World& world_;
  core::Settings settings_;
  bool force_pods_;
  Duration eviction_delay_;

  // When each of these was last true, or last happened.
  std::map<core::Stage, Duration> script_running_;
  Duration traffic_ = long_ago;         ///< a load balancer could send requests here
  Duration work_here_ = long_ago;       ///< there was something to wait for
  Duration not_in_service_ = long_ago;  ///< by the group's state, or its target state changed
  Duration marked_ = long_ago;
  Duration container_stopping_ = long_ago;
  Duration reloaded_ = long_ago;
  Duration shutting_down_ = long_ago;
  Duration ready_ = long_ago;  ///< the Node
  Duration watch_broken_ = long_ago;
  Duration spot_poll_ = long_ago;
  Duration throttled_ = long_ago;  ///< Auto Scaling
  Duration state_lost_ = long_ago;

  std::map<const Server*, Duration> slowest_;  ///< the highest latency that each has had
  bool has_served_ = false;
  std::optional<std::string> target_;
  Duration target_changed_ = long_ago;
  Duration node_first_seen_ = never;  ///< by the running process
  Duration ecs_first_seen_ = never;
  Duration nomad_first_seen_ = never;
  std::deque<Duration> pod_lists_;

  std::set<Mark> theirs_;    ///< set by another tool while the agent was at rest
  std::set<Mark> unsaved_;   ///< set while the state file could not be written
  std::set<Mark> orphaned_;  ///< those, if the agent then died: no agent can know of them

  Duration last_status_ = long_ago;
  std::map<std::string, DrainStart> drain_starts_;
  std::set<std::string> outcomes_checked_;
  std::string phase_ = "watching";
  bool accepting_work_ = true;
  bool waits_only_for_service_ = false;  ///< a resume is done, but for rejoining load balancers
};

}  // namespace lastcall::sim
