#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <span>
#include <thread>

#include "history/history.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

constexpr const char* usage =
    "usage: simulate COUNT [FIRST_SEED]\n"
    "Plays COUNT random histories to the real agent, and checks its promises. With a COUNT of 1 it prints the trace.\n";

/// One bug can break many histories, so the run stops after this many.
constexpr int max_failures = 200;

/// One history in this many is played twice, to check that a seed replays exactly.
constexpr std::uint32_t replay_interval = 100;

std::vector<std::string> trace_of(std::uint32_t seed) {
  History history{seed, true};
  history.play();
  return history.timeline().lines;
}

int play_all(std::uint32_t first, std::uint32_t count) {
  std::atomic<std::uint32_t> next = 0;
  std::mutex mutex;
  int failures = 0;
  int played = 0;
  Duration simulated{};
  std::map<Op, int> changes;
  const auto work = [&] {
    for (std::uint32_t index = 0; (index = next++) < count;) {
      const std::uint32_t seed = first + index;
      const bool replays = seed % replay_interval != 0 || trace_of(seed) == trace_of(seed);
      History history{seed, false};
      const std::optional<Violation> violation = history.play();
      const std::scoped_lock lock{mutex};
      ++played;
      simulated += history.timeline().now();
      for (const Change& change : history.timeline().changes) ++changes[change.op];
      if (!replays) fmt::print("seed {} does not replay\n", seed);
      if (violation)
        fmt::print("seed {}: promise {}: {}\n", seed, static_cast<int>(violation->promise), violation->what);
      std::fflush(stdout);
      if ((violation || !replays) && ++failures >= max_failures) next = count;
    }
  };
  {
    std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
    for (std::jthread& thread : threads) thread = std::jthread{work};
  }
  fmt::print("{} histories, {} simulated hours, {} failed\n", played, simulated / 1h, failures);
  for (const auto& [op, times] : changes) fmt::print("{:>10} {}\n", times, op);
  return failures == 0 ? 0 : 1;
}

int play_one(std::uint32_t seed) {
  History history{seed, true};
  const std::optional<Violation> violation = history.play();
  for (const std::string& line : history.timeline().lines) fmt::print("{}\n", line);
  if (violation) fmt::print("promise {}: {}\n", static_cast<int>(violation->promise), violation->what);
  return violation ? 1 : 0;
}

}  // namespace
}  // namespace lastcall::sim

int main(int argc, char** argv) {
  using namespace lastcall;
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  const auto count = argc > 1 ? io::parse_integer(arguments[1]) : std::nullopt;
  const auto first = argc > 2 ? io::parse_integer(arguments[2]) : 1;
  if (!count || !first || *count < 1 || argc > 3) {
    fmt::print(stderr, sim::usage);
    return 2;
  }
  const auto seed = static_cast<std::uint32_t>(*first);
  return *count == 1 ? sim::play_one(seed) : sim::play_all(seed, static_cast<std::uint32_t>(*count));
}
