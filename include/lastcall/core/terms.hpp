#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lastcall/core/names.hpp"
#include "lastcall/core/time.hpp"

// The words that all parts of the agent share. Their names are public: in status, hook variables and the journal.
namespace lastcall::core {

enum class Kind : std::uint8_t { spot, scale_in, rebalance, maintenance, shutdown, manual };
constexpr auto names_of(Kind /*tag*/) {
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
enum class Reach : std::uint8_t { notify, cordon, drain };
constexpr auto names_of(Reach /*tag*/) { return names("notify", "cordon", "drain"); }

enum class Outcome : std::uint8_t { clean, forced, incomplete };
constexpr auto names_of(Outcome /*tag*/) { return names("clean", "forced", "incomplete"); }

/// How a lifecycle hook is completed.
enum class Verdict : std::uint8_t { proceed, abandon };
constexpr auto names_of(Verdict /*tag*/) { return names("continue", "abandon"); }

/// What a report is about.
enum class Topic : std::uint8_t { notice, outcome, resuming };
constexpr auto names_of(Topic /*tag*/) { return names("notice", "outcome", "resuming"); }

enum class Level : std::uint8_t { debug, info, warn, error };
constexpr auto names_of(Level /*tag*/) { return names("debug", "info", "warn", "error"); }

/// `noted` is worth telling and leaves the outcome alone.
enum class Effect : std::uint8_t { noted, forced, failed, remained };
constexpr auto names_of(Effect /*tag*/) { return names("noted", "forced", "failed", "remained"); }

enum class YesNo : std::uint8_t { no, unknown, yes };

/// A pod, task, unit, hook or step that was not clean.
struct Problem {
  std::string name;
  std::string cause;
  Effect effect = Effect::failed;
  bool operator==(const Problem&) const = default;
};

/// Something that is waited for.
struct Wait {
  std::string name;
  std::string reason;
  bool operator==(const Wait&) const = default;
};

/// Why something is being done, as hooks, workloads and reports are told it.
struct Occasion {
  std::string episode;
  std::optional<Kind> kind;  ///< none at launch
  std::string detail;
  std::optional<WallTime> deadline;
  bool operator==(const Occasion&) const = default;
};

/// Ties an answer to its question. None is ever used twice.
enum class Serial : std::uint64_t {};

/// For std::visit.
template <class... Case>
struct Cases : Case... {
  using Case::operator()...;
};

}  // namespace lastcall::core
