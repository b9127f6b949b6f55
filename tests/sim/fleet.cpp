#include <fmt/core.h>

#include <deque>

#include "world.hpp"

// Many real cores get their notice in the same second, and share one account's token buckets.
// It prints what that costs, and fails where a hook timed out that the quota could have kept.
namespace lastcall::sim {
namespace {

double seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

/// A refused call takes no token.
struct Bucket {
  double burst;
  double rate;
  double tokens = burst;
  Duration filled{};

  bool take(Duration now) {
    tokens = std::min(burst, tokens + rate * seconds(now - std::exchange(filled, now)));
    return tokens >= 1 && (tokens -= 1, true);
  }
};

struct Fleet {
  Fleet(int size, const std::function<void(World&)>& set_up) {
    for (int index = 0; index < size; ++index) {
      World& host = hosts.emplace_back(clock, index + 1);
      host.keep_log = false;
      set_up(host);
      host.start();
    }
    clock.run_for(1min);  // they started long ago, each in its own time
  }

  void all_at_once(Api api, Bucket& bucket, const std::function<void(World&)>& notice) {
    began = clock.now();
    for (int index = 0; World & host : hosts) {
      host.api_calls = 0;
      host.quota = [&, api](Api called) { return called != api || bucket.take(clock.now()); };
      clock.after(Duration{index++ * 1000L / std::ssize(hosts)}, [&host, notice] { notice(host); });
    }
  }

  [[nodiscard]] double calls_per_host() const {
    double calls = 0;
    for (const World& host : hosts) calls += host.api_calls;
    return calls / static_cast<double>(hosts.size());
  }

  Clock clock;
  std::deque<World> hosts;
  Duration began{};
};

void spot_on_ecs(int size) {
  Fleet fleet{size, [](World& host) { host.works.push_back({{"ecs", Role::scheduler}}); }};
  Bucket updates{100, 40};
  fleet.all_at_once(Api::scheduler, updates, [](World& host) { host.interrupt(2min); });
  fleet.clock.run_for(9min);  // as if they outlived their notice, to see the last one through

  Duration last{};
  int in_time = 0;
  for (const World& host : fleet.hosts) {
    const Duration took = host.works[0].marked_at.value_or(never) - fleet.began;
    last = std::max(last, took);
    in_time += took <= 2min ? 1 : 0;
  }
  fmt::print("{:>6} {:>11.1f} {:>13.1f} {:>12.1f} {:>11} {:>11.0f}\n", size, fleet.calls_per_host(), seconds(last),
             (size - updates.burst) / updates.rate, in_time,
             std::min<double>(size, updates.burst + updates.rate * 120));
}

/// True unless a hook timed out though the quota had room for a call from each host in each timeout.
bool scale_in(int size, Duration hook_timeout, double rate) {
  constexpr Duration drain = 20min;
  Fleet fleet{size, [&](World& host) {
                host.add_hook("lastcall-terminate", Transition::terminating, hook_timeout);
                host.hooks[Stage::drain] = {{"work", drain}};
              }};
  Bucket calls{100, rate};
  fleet.all_at_once(Api::autoscaling, calls, [](World& host) { host.scale_in(); });
  fleet.clock.run_for(drain + 30min);

  Duration last{};
  int timed_out = 0;
  for (const World& host : fleet.hosts) {
    last = std::max(last, host.group_hooks[0].completed_at.value_or(Duration{}) - fleet.began - drain);
    timed_out += host.group_hooks[0].timed_out ? 1 : 0;
  }
  const double needed = size / seconds(hook_timeout);
  fmt::print("{:>6} {:>8} {:>8.0f} {:>9.1f} {:>11.1f} {:>10} {:>14.0f} {:>12.0f}\n", size, to_text(hook_timeout), rate,
             needed, fleet.calls_per_host(), timed_out, seconds(last), (size - calls.burst) / rate);
  return timed_out == 0 || rate < needed;
}

}  // namespace
}  // namespace lastcall::sim

int main() {
  using namespace lastcall;
  fmt::print(
      "A Spot notice on ECS. UpdateContainerInstancesState: a burst of 100, then 40 a second.\n"
      " hosts  calls/host  last set (s)  quota's (s)  set in 2m   quota's\n");
  for (const int size : {1'000, 10'000}) sim::spot_on_ecs(size);

  fmt::print(
      "\nA scale-in with a 20m drain. All Auto Scaling calls: a burst of 100, then the rate shown (assumed).\n"
      " hosts  timeout  calls/s  needed/s  calls/host  timed out  last freed (s)  quota's (s)\n");
  bool kept = sim::scale_in(1'000, 5min, 20);
  kept &= sim::scale_in(1'000, 5min, 4);
  kept &= sim::scale_in(1'000, 5min, 3);
  kept &= sim::scale_in(10'000, 15min, 20);
  kept &= sim::scale_in(10'000, 5min, 40);
  return kept ? 0 : 1;
}
