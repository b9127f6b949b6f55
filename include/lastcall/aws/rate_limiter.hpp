#pragma once

#include "lastcall/core/latency.hpp"
#include "lastcall/io/sync.hpp"

namespace lastcall::aws {

enum class Priority : std::uint8_t {
  read,   ///< queues in order
  write,  ///< queues ahead of reads
  timed,  ///< does not queue. For lifecycle hook calls, which the core schedules itself
};

/// The request rate and the timeout that all calls to one AWS service share. The quota belongs to the whole account, so
/// one throttled call slows them all.
class RateLimiter {
 public:
  explicit RateLimiter(io::Loop& loop) : queue_(loop, 1) {}

  Task<> acquire(Priority priority);
  [[nodiscard]] Duration timeout() const;

  /// `began` is when the call was sent.
  void record(Instant began, bool throttled);

 private:
  io::AsyncSemaphore queue_;
  Duration throttled_gap_{};  ///< between calls; zero while there is no throttling
  Instant slowed_ = Instant::min();
  Instant next_ = Instant::min();
  Latency latency_;
};

}  // namespace lastcall::aws
