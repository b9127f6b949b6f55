#pragma once

#include <gmock/gmock.h>

#include "world.hpp"

namespace lastcall::sim {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

/// A started host in a group, with one made-up scheduler. Times count from 0.
class Host : public testing::Test {
 protected:
  Host() { world.works.push_back({{"scheduler", Role::scheduler}}); }

  void TearDown() override {
    if (!HasFailure()) return;
    for (const std::string& line : world.log) std::cout << line << '\n';
  }

  /// Polls as often as the Spot path is polled.
  void pass(Duration length) {
    for (; length > Duration{}; length -= 500ms) {
      clock.run_for(std::min<Duration>(length, 500ms));
      world.poll();
    }
  }

  /// For long waits.
  void skip(Duration length) {
    clock.run_for(length);
    world.poll();
    clock.run_for(1s);
  }

  Work& scheduler() { return world.works.at(0); }
  Thing& thing(std::size_t index = 0) { return scheduler().things.at(index); }
  GroupHook& group_hook(std::size_t index = 0) { return world.group_hooks.at(index); }

  [[nodiscard]] std::vector<std::string> problems() const {
    std::vector<std::string> all;
    for (const Problem& problem : world.state().facts.episode.value().problems)
      all.push_back(fmt::format("{} {}", problem.name, problem.effect));
    return all;
  }

  [[nodiscard]] std::vector<std::string> waiting() const {
    std::vector<std::string> names;
    for (const Wait& wait : world.shown().waiting) names.push_back(wait.name);
    return names;
  }

  [[nodiscard]] std::size_t logged(std::string_view text) const {
    return std::ranges::count_if(world.log,
                                 [&](const std::string& line) { return line.find(text) != std::string::npos; });
  }

  Clock clock;
  World world{clock};
};

/// At that time, give or take the latency of a few calls.
MATCHER_P(At, time, "") {
  const std::optional<Duration> when = arg;
  *result_listener << (when ? to_text(*when) : "never");
  return when && *when >= time - 100ms && *when <= time + 200ms;
}

}  // namespace lastcall::sim
