#include "lastcall/core/answer.hpp"

#include <algorithm>

namespace lastcall::core {

Answer::Answer(const Failure& failure)
    : reason(failure.message), throttled(failure.cause == Cause::throttled), retry_after(failure.retry_after) {
  if (failure.cause == Cause::blocked) status = Status::not_yet;
  if (failure.cause == Cause::denied) status = Status::failed;
}

Answer::Answer(const Result<>& result) : Answer(result ? done() : Answer{result.error()}) {}

Answer worst_of(const std::vector<Answer>& answers) {
  for (const Status status : {Status::unknown, Status::failed, Status::not_yet}) {
    if (const auto found = std::ranges::find(answers, status, &Answer::status); found != answers.end()) return *found;
  }
  return Answer::done();
}

}  // namespace lastcall::core
