#pragma once

#include <algorithm>
#include <deque>

#include "world/host/disk.hpp"
#include "world/servers/work.hpp"

namespace lastcall::sim {

/// An application's job, which has a hold until it has gone.
struct HeldJob : Work {
  int pid = 0;
  bool hidden = false;  ///< it is in another PID namespace
};

/// The applications on the host, which follow the manual's protocol.
class Jobs {
 public:
  Jobs(Timeline& timeline, Disk& disk) : timeline_(timeline), disk_(disk) {}

  /// Null if there is no hold file, or the status file says that the host takes no work.
  HeldJob* offer(Duration takes);
  void end_all();

  [[nodiscard]] bool any_hold() const { return !std::ranges::all_of(all, &Work::gone); }

  std::deque<HeldJob> all;

 private:
  Timeline& timeline_;
  Disk& disk_;
};

}  // namespace lastcall::sim
