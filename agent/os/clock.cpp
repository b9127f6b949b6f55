#include "lastcall/io/clock.hpp"

#include <sys/random.h>

#include <ctime>

#include "lastcall/io/files.hpp"
#include "lastcall/io/sync.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::floor<Duration>(std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec});
}

}  // namespace

Timestamp now() { return {Instant{read_clock(CLOCK_BOOTTIME)}, WallTime{read_clock(CLOCK_REALTIME)}}; }

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

Duration time_asleep() { return read_clock(CLOCK_BOOTTIME) - read_clock(CLOCK_MONOTONIC); }

std::string boot_id() {
  const auto id = read_file("/proc/sys/kernel/random/boot_id", 64);
  return id ? std::string{trim(*id)} : std::string{};
}

std::uint32_t random_seed() {
  std::uint32_t seed = 0;
  // Early in a boot the kernel may have no entropy, and waiting for it would delay the first poll.
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0)
    seed = static_cast<std::uint32_t>(steady_now().time_since_epoch().count());
  return seed;
}

Task<> sleep_until(SteadyTime time) {
  const auto executor = co_await boost::asio::this_coro::executor;
  boost::asio::steady_timer timer{executor, time};
  co_await wait_for_timer(timer);
}

Task<> AsyncEvent::wait_for(Duration timeout) {
  if (set_) co_return;
  const auto timer = add_timed_waiter(steady_after(timeout));
  co_await wait_for_timer(*timer);
}

}  // namespace lastcall::io
