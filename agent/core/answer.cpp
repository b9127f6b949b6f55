#include "lastcall/core/answer.hpp"

namespace lastcall::core {

Answer::Answer(const Failure& failure)
    : reason(failure.message), throttled(failure.cause == Cause::throttled), retry_after(failure.retry_after) {
  if (failure.cause == Cause::blocked) status = Status::not_yet;
  if (failure.cause == Cause::denied) status = Status::failed;
}

Answer::Answer(const Result<>& result) : Answer(result ? done() : Answer{result.error()}) {}

}  // namespace lastcall::core
