#pragma once

#include <map>
#include <set>

#include "lastcall/docker/container.hpp"

namespace lastcall::workload::containers {

/// Puts containers in waves: a Compose service stops after those that depend on it. It remembers services that have
/// stopped, so that a wave does not change during a drain.
class StopOrder {
 public:
  /// Whether that changed anything. Call `sort` afterwards if so.
  bool add(const docker::Container& container);
  void sort();

  [[nodiscard]] int wave(const docker::Container& container) const;

  using ByService = std::map<std::string, Duration>;
  /// How long all that each service depends on may take to stop, given the stop timeout of each.
  [[nodiscard]] ByService time_for_dependencies(const ByService& stop_timeouts) const;

 private:
  struct Service {
    std::set<std::string> depends_on;
    bool let_finish = false;
    int wave = 0;
  };

  std::map<std::string, Service> services_;
};

}  // namespace lastcall::workload::containers
