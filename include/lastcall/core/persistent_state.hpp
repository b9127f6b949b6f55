#pragma once

#include <map>
#include <set>
#include <vector>

#include "lastcall/core/lifecycle_state.hpp"
#include "lastcall/core/types.hpp"

// What has happened and cannot be found out again after a restart. The state file holds exactly this.
namespace lastcall::core {

/// One run through the hook scripts of a stage.
struct StageRun {
  Serial serial{};
  Timestamp began;
  std::set<std::string> done{};
  bool finished = false;
  std::vector<NoticeKind> skipped_for{};  ///< the `notices` of the scripts that it finished without
  bool operator==(const StageRun&) const = default;
};

struct Deadline {
  Timestamp at;
  Timestamp learned;
  bool hard = false;  ///< items may be forced to meet it: Spot, scale-in, `drain --within`
  bool operator==(const Deadline&) const = default;
};

struct Notice {
  NoticeKind kind = NoticeKind::manual;
  std::string id;
  std::string detail{};
  std::optional<Deadline> deadline{};
  std::optional<Timestamp> expires{};
  bool deadline_dropped = false;  ///< it had a deadline, which no longer applies
  bool clustered = false;         ///< a scheduler could move this host's work elsewhere
  std::string boot_id{};          ///< the boot that saw it. For maintenance, the latest that checked it
  Timestamp seen{};
  StageRun scripts{};
  // Only a manual notice has these.
  std::optional<NoticeKind> rehearses{};
  std::string reason{};
  std::string user{};
  bool operator==(const Notice&) const = default;
};

/// The time from the first active notice until none is active.
struct Episode {
  std::string id;
  Timestamp began;
  std::optional<NoticeKind> kind{};  ///< of the latest primary notice
  std::optional<Outcome> outcome{};
  std::vector<Problem> problems{};
  std::optional<Timestamp> ended{};
  bool rehearsal = false;
  std::set<std::string> ran_once{};  ///< scripts with `notices`, which do not run again until after a resume
  bool operator==(const Episode&) const = default;
};

/// The host is out of service, or being taken out.
struct Drain {
  Timestamp began;
  DrainLevel level = DrainLevel::notify;
  bool scripts = false;  ///< false if it only cordons
  DrainContext context{};
  std::optional<StageRun> pre_drain_scripts{};
  std::optional<StageRun> drain_scripts{};
  std::optional<StageRun> post_drain_scripts{};
  std::optional<Timestamp> finished_at{};
  bool operator==(const Drain&) const = default;
};

struct Resume {
  Timestamp began;
  DrainContext context;
  std::optional<StageRun> scripts{};
  bool operator==(const Resume&) const = default;
};

struct Gate {
  Timestamp began;
  bool warm = false;  ///< the instance is going to a warm pool
  StageRun scripts;
  std::optional<LifecycleResult> action_result{};
  std::set<std::string> released{};
  std::set<std::string> registered{};  ///< the workloads whose schedulers this host has registered with in this boot
  bool operator==(const Gate&) const = default;
};

/// How a drain ended. It can be reopened or undone while its report still waits for a retry.
struct DrainResult {
  Outcome outcome = Outcome::clean;
  WallTime began;
  WallTime ended;
  bool operator==(const DrainResult&) const = default;
};

/// A report that has yet to be delivered to one receiver.
struct Report {
  Serial serial{};
  std::size_t receiver = 0;
  ReportType type = ReportType::notice;
  DrainContext context;
  Timestamp expires;
  bool sending = false;                 ///< it may have arrived, so a restart does not send it again
  std::optional<DrainResult> result{};  ///< of an `outcome` report
  bool operator==(const Report&) const = default;
};

/// Whether the instance has been in service, going by its lifecycle states.
enum class ServiceHistory : std::uint8_t { unknown, never, entered };
constexpr auto names_of(ServiceHistory /*tag*/) { return names("unknown", "never", "entered"); }

struct PersistentState {
  std::string instance_id;               ///< empty until it is known
  std::optional<WallTime> pending_time;  ///< when the instance was last started
  std::string boot_id;
  std::optional<Timestamp> first_start;  ///< of the agent in that boot
  Serial last_serial{};

  std::vector<Notice> notices;
  std::vector<std::string> ended;  ///< ids of notices that must not become active again
  bool rebalance_ended = false;    ///< one has ended, and its path has not returned 404 since

  TargetState target = TargetState::none;
  bool was_in_service = false;  ///< the target state has been InService
  ServiceHistory service_history = ServiceHistory::unknown;
  std::optional<Timestamp> target_since;  ///< none: `target` is out of date, or has not been read
  std::set<std::string> released;         ///< termination hooks completed since the target state last changed

  std::optional<Episode> episode;
  std::optional<Episode> last_episode;
  std::optional<Drain> drain;
  std::optional<Resume> resume;
  std::optional<Gate> gate;

  std::map<std::string, std::string>
      undo_records;  ///< by workload. Any entry, even an empty one, means that an undo is needed
  std::vector<Report> reports;

  bool operator==(const PersistentState&) const = default;
};

}  // namespace lastcall::core
