#include "lastcall/io/clock.hpp"

#include "world/host/host.hpp"

namespace lastcall::io {

using sim::AgentProcess;

Timestamp now() {
  const AgentProcess& process = AgentProcess::current();
  const sim::Host& host = process.host;
  return Timestamp{Instant{host.uptime()}, host.timeline.wall() + host.clock_error} + process.time_since_death;
}

SteadyTime steady_now() { return SteadyTime{AgentProcess::current().steady_time()}; }

Duration time_asleep() { return AgentProcess::current().host.time_asleep(); }

std::string boot_id() { return AgentProcess::current().host.boot_id(); }

std::uint32_t random_seed() {
  return static_cast<std::uint32_t>(AgentProcess::current().host.timeline.pick(1, 1 << 30));
}

Task<> sleep_until(SteadyTime time) {
  AsyncEvent due{AgentProcess::current().loop};
  const AgentProcess::Timer timer{std::chrono::ceil<Duration>(time.time_since_epoch()), [&due] { due.set(); }};
  co_await due.wait();
}

Task<> AsyncEvent::wait_for(Duration timeout) {
  if (set_) co_return;
  const auto waiter = add_timed_waiter(SteadyTime::max());
  const AgentProcess::Timer timer{std::chrono::ceil<Duration>(steady_after(timeout).time_since_epoch()),
                                  [&waiter] { waiter->cancel(); }};
  co_await wait_for_timer(*waiter);
}

}  // namespace lastcall::io
