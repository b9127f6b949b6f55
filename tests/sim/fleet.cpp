#include <fmt/core.h>

#include <deque>

#include "lastcall/core/step.hpp"
#include "world/timeline.hpp"

// A benchmark of the core's use of API quotas: many hosts get their notice in the same second, and share one account's
// token bucket. It fails if a hook timed out that the quota could have kept.
//
// Each host is only a core, because 10,000 whole agents would spend hours on their metadata polls.
namespace lastcall::sim {
namespace {

namespace action = core::action;
namespace event = core::event;

constexpr Duration api_latency = 20ms;
constexpr Duration drain_length = 20min;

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

/// With a hook timeout, it is in a group and has a `drain` script. Without one, it is an ECS host in no group.
class FleetHost {
 public:
  FleetHost(Timeline& timeline, std::uint32_t seed, std::optional<Duration> hook_timeout)
      : timeline_(timeline), hook_timeout_(hook_timeout) {
    std::vector<core::Traits> workloads;
    if (!hook_timeout) workloads.push_back({"ecs", core::Role::scheduler});
    state_ = core::start({}, workloads, "boot", seed, now());
    feed(event::StateFileRead{});
    if (hook_timeout) feed(event::TargetPolled{core::TargetState::in_service});
  }

  void give_notice(Bucket& quota) {
    quota_ = &quota;
    last_heartbeat_ = timeline_.now();
    if (hook_timeout_) return feed(event::TargetPolled{core::TargetState::terminated});
    feed(event::SpotPolled{core::Interruption{"terminate", timeline_.wall() + 2min}});
  }

  int calls = 0;
  Duration done_at = never;  ///< when it was set to DRAINING, or its hook was completed

 private:
  [[nodiscard]] Timestamp now() const { return {Instant{timeline_.now()}, timeline_.wall()}; }

  void feed(const core::Event& happened) {
    const core::Decision decision = core::step(state_, happened, now());
    for (const core::Action& each : decision.actions) std::visit([this](const auto& what) { perform(what); }, each);
    if (std::exchange(wake_, decision.wake) == decision.wake || !wake_) return;
    timeline_.after(*wake_ - now().mono, [this, wake = wake_] {
      if (wake == wake_) feed(event::Tick{});
    });
  }

  void answer(core::Event reply, Duration delay = api_latency) {
    timeline_.after(delay, [this, reply = std::move(reply)] { feed(reply); });
  }

  template <class T>
  Result<T> call(T value) {
    if (!quota_) return value;
    ++calls;
    if (quota_->take(timeline_.now())) return value;
    return fail(Cause::throttled, "Rate exceeded");
  }

  [[nodiscard]] bool hook_is_open() const { return timeline_.now() <= last_heartbeat_ + *hook_timeout_; }

  void perform(const action::DescribeInstance& /*describe*/) {
    using enum core::LifecycleState;
    std::optional<core::Membership> member;
    if (hook_timeout_) member = {"web", !quota_ ? in_service : hook_is_open() ? terminating_wait : terminating_proceed};
    answer(event::InstanceDescribed{hook_timeout_ ? call(member) : member});
  }

  void perform(const action::DescribeHooks& /*describe*/) {
    const core::LifecycleHook hook{"lastcall", core::Transition::terminating, *hook_timeout_, 100 * *hook_timeout_};
    answer(event::HooksDescribed{call(std::vector{hook})});
  }

  void perform(const action::SignalHook& signal) {
    Result<> result = call(success);
    if (result && !hook_is_open()) result = fail(Cause::absent, "No active Lifecycle Action");
    if (result) (signal.action_result ? done_at : last_heartbeat_) = timeline_.now();
    answer(event::HookAnswered{signal.hold, signal.action_result, result});
  }

  void perform(const action::Prepare& prepare) {
    const Result<> result = call(success);
    if (result) done_at = std::min(done_at, timeline_.now());
    answer(event::Prepared{prepare.workload, result});
  }

  void perform(const action::ListScripts& list) {
    std::vector<core::Script> scripts;
    if (hook_timeout_ && list.stage == core::Stage::drain) scripts.push_back({"work"});
    answer(event::ScriptsListed{list.run, scripts}, 1ms);
  }

  void perform(const action::Watch& watch) { answer(event::WatchEnded{watch.workload, core::Answer::done()}); }
  void perform(const action::RunScript& run) { answer(event::ScriptExited{run.run, run.name, success}, drain_length); }
  void perform(const auto& /*needs_no_answer*/) {}

  Timeline& timeline_;
  std::optional<Duration> hook_timeout_;
  core::State state_;
  std::optional<Instant> wake_;
  Bucket* quota_ = nullptr;  ///< none until the notice, as the hosts started at different times
  Duration last_heartbeat_{};
};

struct FleetResult {
  double calls_per_host = 0;
  std::vector<Duration> done;  ///< counted from the notice, for each host that got there

  [[nodiscard]] double last() const { return seconds(std::ranges::max(done)); }
};

FleetResult run_fleet(int size, std::optional<Duration> hook_timeout, Bucket quota, Duration length) {
  constexpr Duration notice = 1min;
  Timeline timeline{1};
  std::deque<FleetHost> hosts;
  for (int index = 0; index < size; ++index) {
    FleetHost& host = hosts.emplace_back(timeline, timeline.pick(1, 1 << 30), hook_timeout);
    timeline.after(notice + Duration{1s} * index / size, [&host, &quota] { host.give_notice(quota); });
  }
  while (timeline.next() < notice + length) timeline.run_next();

  FleetResult result;
  for (const FleetHost& host : hosts) {
    result.calls_per_host += static_cast<double>(host.calls) / size;
    if (host.done_at != never) result.done.push_back(host.done_at - notice);
  }
  return result;
}

void spot_on_ecs(int size) {
  const Bucket quota{100, 40};
  const FleetResult fleet = run_fleet(size, {}, quota, 9min);  // past the notice, to see the last one through
  const auto in_time = std::ranges::count_if(fleet.done, [](Duration took) { return took <= 2min; });
  fmt::print("{:>6} {:>11.1f} {:>13.1f} {:>12.1f} {:>11} {:>11.0f}\n", size, fleet.calls_per_host, fleet.last(),
             (size - quota.burst) / quota.rate, in_time, std::min<double>(size, quota.burst + quota.rate * 120));
}

/// False if a hook timed out although the quota had room for a call from each host in each timeout.
bool scale_in(int size, Duration hook_timeout, double rate) {
  const Bucket quota{100, rate};
  const FleetResult fleet = run_fleet(size, hook_timeout, quota, drain_length + 30min);
  const auto timed_out = size - std::ssize(fleet.done);
  const double needed = size / seconds(hook_timeout);
  fmt::print("{:>6} {:>8} {:>8.0f} {:>9.1f} {:>11.1f} {:>10} {:>14.0f} {:>12.0f}\n", size, to_text(hook_timeout), rate,
             needed, fleet.calls_per_host, timed_out, fleet.last() - seconds(drain_length),
             (size - quota.burst) / rate);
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
