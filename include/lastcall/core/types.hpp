#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lastcall/core/names.hpp"
#include "lastcall/core/time.hpp"

// Types that all parts of the agent share. Their names are public: in status, hook variables and the state file.
namespace lastcall::core {

enum class NoticeKind : std::uint8_t { spot, scale_in, rebalance, maintenance, shutdown, manual };
constexpr auto names_of(NoticeKind /*tag*/) {
  return names("spot", "scale-in", "rebalance", "maintenance", "shutdown", "manual");
}

enum class Phase : std::uint8_t { launching, watching, warned, draining, drained, released, resuming };
constexpr auto names_of(Phase /*tag*/) {
  return names("launching", "watching", "warned", "draining", "drained", "released", "resuming");
}

enum class Stage : std::uint8_t { launch, notice, pre_drain, drain, post_drain, resume };
constexpr auto names_of(Stage /*tag*/) {
  return names("launch", "notice", "pre-drain", "drain", "post-drain", "resume");
}

/// How far workloads are taken out of service.
enum class DrainLevel : std::uint8_t { notify, cordon, drain };
constexpr auto names_of(DrainLevel /*tag*/) { return names("notify", "cordon", "drain"); }

enum class Outcome : std::uint8_t { clean, forced, incomplete };
constexpr auto names_of(Outcome /*tag*/) { return names("clean", "forced", "incomplete"); }

/// How a lifecycle hook is completed.
enum class LifecycleResult : std::uint8_t { proceed, abandon };
constexpr auto names_of(LifecycleResult /*tag*/) { return names("continue", "abandon"); }

/// What a report is about.
enum class ReportType : std::uint8_t { notice, outcome, resuming };
constexpr auto names_of(ReportType /*tag*/) { return names("notice", "outcome", "resuming"); }

enum class LogLevel : std::uint8_t { debug, info, warn, error };
constexpr auto names_of(LogLevel /*tag*/) { return names("debug", "info", "warn", "error"); }

/// How a problem affects the outcome. `noted` is shown, but does not change it.
enum class Effect : std::uint8_t { noted, forced, failed, remained };
constexpr auto names_of(Effect /*tag*/) { return names("noted", "forced", "failed", "remained"); }

enum class YesNo : std::uint8_t { no, unknown, yes };

/// A pod, task, unit, script or step that was not clean.
struct Problem {
  std::string name;
  std::string cause;
  Effect effect = Effect::failed;
  bool was_forced = false;  ///< it had the effect `forced` before this one
  std::string owner{};      ///< as in Item
  bool operator==(const Problem&) const = default;
};

/// What a scheduler calls this host and its cluster. Each is empty where it is unknown.
struct ClusterNames {
  std::string node{};
  std::string cluster{};
};

/// Something that is waited for.
struct Wait {
  std::string name;
  std::string reason;
  bool operator==(const Wait&) const = default;
};

/// The reason for a drain, as scripts, workloads and reports are told it.
struct DrainContext {
  std::string episode;
  std::optional<NoticeKind> kind;  ///< none at launch
  std::string detail;
  std::optional<WallTime> deadline;
  bool rehearsal = false;  ///< `lastcall drain --as` gave it its `kind`
  std::string reason{};    ///< from `lastcall drain --reason`
  std::string user{};      ///< who ran `lastcall drain`
  bool operator==(const DrainContext&) const = default;
};

/// A number that matches an answer to its action. It is never reused.
enum class Serial : std::uint64_t {};

/// For std::visit.
template <class... Case>
struct Overloaded : Case... {
  using Case::operator()...;
};

}  // namespace lastcall::core
