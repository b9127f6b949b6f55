#pragma once

#include "lastcall/core/latency.hpp"
#include "lastcall/io/task.hpp"

namespace lastcall::aws {

enum class Priority : std::uint8_t {
  read,   ///< waits for its turn
  write,  ///< goes ahead of reads
  timed,  ///< goes at once. For lifecycle hook calls, which the core paces by the hook's timeout
};

/// The pace and the time limit that all calls to one AWS service share. A quota is the whole account's, so throttling
/// of one call slows them all.
class Pace {
 public:
  explicit Pace(io::Loop& loop) : queue_(loop, 1) {}

  Task<> wait_for_turn(Priority priority);
  [[nodiscard]] Duration timeout() const;

  /// `began` is when the call was sent.
  void record(Instant began, bool throttled);

 private:
  io::Turnstile queue_;
  Duration throttled_gap_{};  ///< between calls; zero while there is no throttling
  Instant slowed_ = Instant::min();
  Instant next_ = Instant::min();
  Latency latency_;
};

}  // namespace lastcall::aws
