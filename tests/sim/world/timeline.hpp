#pragma once

#include <functional>
#include <optional>
#include <queue>
#include <random>
#include <string>
#include <vector>

#include "lastcall/core/format.hpp"
#include "lastcall/core/names.hpp"
#include "lastcall/core/time.hpp"

namespace lastcall::sim {

// A time in the simulation is the Duration since its start.
inline constexpr Duration never = std::chrono::days{10'000};
inline constexpr Duration long_ago = -never;
inline constexpr WallTime epoch{std::chrono::sys_days{std::chrono::year{2027} / 1 / 5}};

/// What the agent can do to the world.
enum class Op : std::uint8_t {
  cordon,
  uncordon,
  evict,
  delete_pod,
  set_draining,
  set_active,
  stop_task,
  stop_task_locally,
  set_ineligible,
  drain_node,
  force_node,
  cancel_drain,
  set_eligible,
  stop_container,
  start_container,
  deregister,
  register_target,
  stop_unit,
  start_unit,
  heartbeat,
  proceed,
  abandon,
  run_script,
  stop_script,
  report,
};
constexpr auto names_of(Op /*tag*/) {
  return names("cordon", "uncordon", "evict", "delete", "set DRAINING", "set ACTIVE", "stop task", "stop task locally",
               "set ineligible", "drain node", "force node", "cancel drain", "set eligible", "stop container",
               "start container", "deregister", "register", "stop unit", "start unit", "heartbeat", "CONTINUE",
               "ABANDON", "run script", "stop script", "report");
}

/// A request of the agent's, as the server that handled it saw it.
struct Change {
  Op op = Op::report;
  std::string object;
  Duration sent{};
  Duration grace{};  ///< for `drain_node`, its deadline
};

/// The simulation's clock, its one source of chance, and its record of what happened.
class Timeline {
 public:
  explicit Timeline(std::uint32_t seed) : random_(seed) {}

  [[nodiscard]] Duration now() const { return now_; }
  [[nodiscard]] WallTime wall() const { return epoch + now_; }

  void after(Duration delay, std::function<void()> what) { queue_.push({now_ + delay, order_++, std::move(what)}); }
  [[nodiscard]] Duration next() const { return queue_.empty() ? never : queue_.top().at; }
  void advance_to(Duration time) { now_ = std::max(now_, time); }
  void run_next() {
    advance_to(next());
    const auto what = std::move(queue_.top().what);
    queue_.pop();
    what();
  }

  // The standard distributions differ between libraries, and a seed must replay anywhere.
  int pick(int min, int max) { return min + static_cast<int>(random_() % static_cast<unsigned>(max - min + 1)); }
  bool chance(int percent) { return pick(1, 100) <= percent; }
  Duration between(Duration min, Duration max) {
    return Duration{pick(static_cast<int>(min.count()), static_cast<int>(max.count()))};
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return *std::next(choices.begin(), pick(0, static_cast<int>(choices.size()) - 1));
  }

  template <class... Args>
  void trace(std::string_view who, fmt::format_string<Args...> format, Args&&... args) {
    if (!tracing) return;
    lines.push_back(fmt::format("{:9.3f} {:<12} {}", std::chrono::duration<double>{now_}.count(), who,
                                fmt::format(format, std::forward<Args>(args)...)));
  }

  void record(Change change) {
    if (on_change) on_change(change);
    changes.push_back(std::move(change));
  }

  bool tracing = true;
  std::vector<std::string> lines;
  std::vector<Change> changes;
  std::function<void(const Change&)> on_change;  ///< called before the server applies it

 private:
  struct Entry {
    Duration at;
    std::uint64_t order;
    mutable std::function<void()> what;
    bool operator<(const Entry& other) const { return std::tie(at, order) > std::tie(other.at, other.order); }
  };

  Duration now_{};
  std::uint64_t order_ = 0;
  std::priority_queue<Entry> queue_;
  std::mt19937 random_;
};

}  // namespace lastcall::sim
