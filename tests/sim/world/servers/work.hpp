#pragma once

#include "world/timeline.hpp"

namespace lastcall::sim {

/// Something that a drain waits for: a pod, task, allocation, container, unit or job.
struct Work {
  std::string name;
  Duration grace = 30s;
  Duration stops_in = 1s;  ///< after SIGTERM, unless its grace ends first

  Duration arrived = long_ago;
  Duration signalled = never;  ///< when it got SIGTERM
  Duration grace_given{};
  bool gone = false;

  [[nodiscard]] bool stopping() const { return signalled != never; }
  /// Returns how long it will take to stop.
  Duration signal(Duration now, Duration given) {
    signalled = now;
    grace_given = given;
    return std::min(stops_in, given);
  }
};

}  // namespace lastcall::sim
