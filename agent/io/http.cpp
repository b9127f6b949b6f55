#include "lastcall/io/http.hpp"

namespace lastcall::io {

Failure no_answer() { return {Cause::transient, "no answer in time", "timeout"}; }

Failure too_large(std::size_t limit) {
  return fail(Cause::invalid, "the reply is larger than the limit of {} KiB", limit / 1024);
}

Failure Response::failure() const {
  Cause cause = Cause::invalid;
  if (status >= 500 || status == 408) cause = Cause::transient;
  if (status == 429 || status == 503) cause = Cause::throttled;
  if (status == 401 || status == 403) cause = Cause::denied;
  if (status == 404) cause = Cause::absent;
  return {cause, fmt::format("HTTP {}", status), std::to_string(status), retry_after};
}

}  // namespace lastcall::io
