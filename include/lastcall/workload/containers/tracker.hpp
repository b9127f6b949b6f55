#pragma once

#include "lastcall/core/workload.hpp"
#include "lastcall/docker/stopper.hpp"
#include "lastcall/workload/containers/stop_order.hpp"

namespace lastcall::workload::containers {

/// Follows the containers that a drain must stop, from their first listing until they are known to have exited.
class Tracker {
 public:
  Tracker(docker::Engine& engine, docker::Stopper& stopper);

  Task<Result<>> list();
  /// Reads the stop timeouts of new containers, and checks that those which are no longer listed have exited. Calls may
  /// overlap.
  Task<> inspect();
  /// What those two have found since the last call: Swarm's tasks, and containers that were killed.
  std::vector<core::Problem> take_problems() { return std::exchange(problems_, {}); }

  /// Follows a container that an earlier process has asked to stop, even if it is no longer listed.
  void follow(const std::string& id, const std::string& name);
  void clear();

  [[nodiscard]] std::vector<core::Item> items() const;
  [[nodiscard]] std::int64_t count() const { return std::ssize(tracked_); }
  /// Null if it is not followed.
  [[nodiscard]] const docker::Container* find(const std::string& id) const;
  [[nodiscard]] int wave(const docker::Container& container) const { return order_.wave(container); }
  /// The names of those that the engine removes once they stop.
  [[nodiscard]] std::vector<std::string> auto_removed() const;

 private:
  struct Tracked {
    docker::Container container;
    std::optional<docker::Details> details{};
    bool listed = false;
    Instant last_listed = io::now().mono;
    Instant next_inspection = Instant::min();

    [[nodiscard]] Duration stop_timeout() const {
      return details ? details->stop_timeout : docker::default_stop_timeout;
    }
  };

  Task<> update_order(const std::vector<docker::Container>& listed);
  void drop_exited();
  Task<> inspect_each(std::vector<std::string>& ids);
  [[nodiscard]] bool is_stopping(const Tracked& tracked) const;
  [[nodiscard]] bool timed_out(const std::string& id) const;

  docker::Engine& engine_;
  docker::Stopper& stopper_;
  io::FileCache<std::string> own_ids_;
  StopOrder order_;
  std::map<std::string, Tracked> tracked_;
  std::vector<core::Problem> problems_;
  Instant listed_at_;  ///< when the latest listing began
};

}  // namespace lastcall::workload::containers
