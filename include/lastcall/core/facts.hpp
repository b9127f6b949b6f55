#pragma once

#include <map>
#include <set>
#include <vector>

#include "lastcall/core/lifecycle_state.hpp"
#include "lastcall/core/terms.hpp"

// What has happened, and cannot be learned by looking again. The journal keeps exactly this.
namespace lastcall::core {

/// One run through the hook scripts of a stage.
struct StageRun {
  Serial serial{};
  Moment began;
  std::set<std::string> done{};
  bool finished = false;
  bool operator==(const StageRun&) const = default;
};

struct Deadline {
  Moment at;
  Moment learned;
  bool hard = false;
  bool operator==(const Deadline&) const = default;
};

struct Notice {
  Kind kind = Kind::manual;
  std::string id;
  std::string detail{};
  std::optional<Deadline> deadline{};
  std::optional<Moment> expires{};
  bool deadline_lapsed = false;  ///< it had a deadline, which no longer counts
  bool clustered = false;        ///< a scheduler could move this host's work elsewhere
  std::string boot_id{};         ///< of the boot that saw it first
  Moment seen{};
  StageRun hooks{};
  bool operator==(const Notice&) const = default;
};

struct Episode {
  std::string id;
  Moment began;
  std::optional<Kind> kind{};  ///< of the notice that drove it last
  std::optional<Outcome> outcome{};
  std::vector<Problem> problems{};
  std::optional<Moment> ended{};
  bool operator==(const Episode&) const = default;
};

/// The host is out of service, or on its way out.
struct Drain {
  Moment began;
  Reach reach = Reach::notify;
  bool scripts = false;  ///< false while it only cordons
  Occasion occasion{};
  std::optional<StageRun> pre_hooks{};
  std::optional<StageRun> main_hooks{};
  std::optional<StageRun> post_hooks{};
  std::optional<Moment> concluded{};
  bool operator==(const Drain&) const = default;
};

struct Resume {
  Moment began;
  Occasion occasion;
  std::optional<StageRun> hooks{};
  bool operator==(const Resume&) const = default;
};

struct Gate {
  Moment began;
  bool warm = false;  ///< bound for a warm pool
  StageRun hooks;
  std::optional<Verdict> verdict{};
  std::set<std::string> released{};
  std::set<std::string> registered{};  ///< the workloads whose schedulers have known this host in this boot
  bool operator==(const Gate&) const = default;
};

/// A report that one webhook is owed.
struct Report {
  Serial serial{};
  std::size_t webhook = 0;
  Topic topic = Topic::notice;
  Occasion occasion;
  Moment expires;
  bool sending = false;  ///< it may have arrived, so a restart does not send it again
  bool operator==(const Report&) const = default;
};

/// Whether the instance has been in service, by its lifecycle states.
enum class Service : std::uint8_t { unknown, never, entered };
constexpr auto names_of(Service /*tag*/) { return names("unknown", "never", "entered"); }

struct Facts {
  std::string instance_id;               ///< empty until it is known
  std::optional<WallTime> pending_time;  ///< when the instance was last started
  std::string boot_id;
  std::optional<Moment> first_start;  ///< of the agent in that boot
  Serial last_serial{};

  std::vector<Notice> notices;
  std::vector<std::string> ended;  ///< ids of notices that must not come back
  bool rebalance_ended = false;    ///< and its path has not been empty since

  TargetState target = TargetState::none;
  bool served = false;  ///< the target has been InService
  Service service = Service::unknown;
  std::optional<Moment> target_since;
  std::set<std::string> released;  ///< termination hooks, since the target last changed

  std::optional<Episode> episode;
  std::optional<Episode> last_episode;
  std::optional<Drain> drain;
  std::optional<Resume> resume;
  std::optional<Gate> gate;

  std::map<std::string, std::string> marks;  ///< undo records by workload; an entry means that an undo is owed
  std::vector<Report> reports;

  bool operator==(const Facts&) const = default;
};

}  // namespace lastcall::core
