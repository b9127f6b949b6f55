#pragma once

#include <vector>

#include "lastcall/core/result.hpp"

namespace lastcall::core {

/// What came of one try at a step. The core alone decides whether and when to try again.
///
/// | Status          | The core                                                                                  |
/// |-----------------|-------------------------------------------------------------------------------------------|
/// | `done`          | goes on. For a removal it still waits to see the item leave, and asks again if it does not |
/// | `nothing_to_do` | goes on, and asks again now and then. A reason is named in the outcome, as `noted`         |
/// | `not_yet`       | waits, and tries again. The reason says what is in the way                                 |
/// | `unknown`       | waits, and tries again. After 5 minutes or at the deadline, the outcome is `incomplete`    |
/// | `failed`        | tries twice more. It then stops waiting, and the outcome is `incomplete`                   |
///
/// Those limits are for `prepare` and `watch`, which are then still tried, less and less often. A removal is retried
/// for as long as its item is there, and an undo with a record until it works.
struct Answer {
  enum class Status : std::uint8_t { done, nothing_to_do, not_yet, unknown, failed };

  Answer() = default;
  /// `blocked` becomes `not_yet`, and `denied` becomes `failed`. Any other failure proves nothing, so it is `unknown`.
  Answer(const Failure& failure);
  Answer(const Result<>& result);

  static Answer done() { return {Status::done, ""}; }
  static Answer nothing_to_do(std::string why = "") { return {Status::nothing_to_do, std::move(why)}; }
  static Answer not_yet(std::string why) { return {Status::not_yet, std::move(why)}; }
  static Answer unknown(std::string why) { return {Status::unknown, std::move(why)}; }
  static Answer failed(std::string why) { return {Status::failed, std::move(why)}; }

  [[nodiscard]] bool is(Status which) const { return status == which; }
  [[nodiscard]] bool succeeded() const { return is(Status::done) || is(Status::nothing_to_do); }

  Status status = Status::unknown;
  std::string reason = "no answer in time";
  bool throttled = false;
  std::optional<Duration> retry_after;  ///< obeyed, unless a hard deadline needs an earlier try

 private:
  Answer(Status which, std::string why) : status(which), reason(std::move(why)) {}
};

using Status = Answer::Status;

/// The answer that needs the soonest retry. `done` if none does.
Answer worst_of(const std::vector<Answer>& answers);

}  // namespace lastcall::core
