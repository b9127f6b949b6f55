#include <fmt/core.h>

#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "history.hpp"
#include "lastcall/io/text.hpp"

// simulate COUNT [FIRST_SEED]: plays that many random histories, and prints the first that breaks a promise.
int main(int count, char** words) {
  using namespace lastcall;
  const std::span arguments{words, static_cast<std::size_t>(count)};
  const auto number = [&](std::size_t index) {
    return static_cast<std::uint32_t>(index < arguments.size() ? io::parse_integer(arguments[index]).value_or(1) : 1);
  };
  const std::uint32_t histories = number(1);
  const std::uint32_t first = number(2);

  std::mutex mutex;
  std::map<std::string, std::vector<std::uint32_t>> failures;
  const std::uint32_t cores = std::max(1U, std::thread::hardware_concurrency());
  const auto play_share = [&](std::uint32_t share) {
    for (std::uint32_t seed = first + share; seed < first + histories; seed += cores) {
      if (const auto broken = sim::play_history(seed, false)) {
        const std::scoped_lock lock{mutex};
        failures[*broken].push_back(seed);
      }
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(cores);
  for (std::uint32_t share = 0; share < cores; ++share) threads.emplace_back(play_share, share);
  threads.clear();

  std::size_t failed = 0;
  for (const auto& [how, seeds] : failures) {
    if (failed == 0) fmt::print("seed {}:\n{}\n\n", seeds.front(), sim::play_history(seeds.front(), true).value_or(""));
    fmt::print("{} ({} histories; replay one with: simulate 1 {})\n", how, seeds.size(), seeds.front());
    failed += seeds.size();
  }
  fmt::print("histories: {} passed, {} failed\n", histories - failed, failed);
  return failed == 0 ? 0 : 1;
}
