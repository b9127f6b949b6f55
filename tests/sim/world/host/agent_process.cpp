#include "world/host/agent_process.hpp"

#include "lastcall/config/load.hpp"
#include "lastcall/daemon/agent.hpp"
#include "lastcall/workload/registry.hpp"
#include "world/host/host.hpp"

namespace lastcall::sim {
namespace {

thread_local AgentProcess* current_process = nullptr;

/// As at a real start, it is read before the loop runs.
config::Config read_config(Disk& disk) {
  config::Config loaded;
  disk.run([&] { loaded = config::load(workload::config_keys(), {config_path}); });
  return loaded;
}

}  // namespace

Task<> run_agent(AgentProcess& process) {
  daemon::Agent agent{process.clients, process.config, workload::create_all(process.clients, process.config)};
  co_await io::ignore_result(agent.run(process.stop));
}

AgentProcess::Registration::Registration(AgentProcess* process) { current_process = process; }
AgentProcess::Registration::~Registration() { current_process = nullptr; }
AgentProcess& AgentProcess::current() { return *current_process; }

AgentProcess::Timer::Timer(Duration at, std::function<void()> what)
    : entry_(current().timers_.emplace(at, [this, what = std::move(what)] {
        entry_.reset();
        what();
      })) {}

AgentProcess::Timer::~Timer() {
  if (entry_) current().timers_.erase(*entry_);
}

AgentProcess::AgentProcess(Host& owner, const Program& program)
    : host(owner),
      config(read_config(host.disk)),
      clients(loop, aws::Environment{host.environment}, "simulated"),
      main_(scope_.spawn(program(*this))) {}

AgentProcess::~AgentProcess() {
  dead = true;
  stop.set();
  for (loop.poll(); !exited(); loop.poll()) {
    if (timers_.empty()) std::terminate();  // it would never stop
    time_since_death += std::max(Duration{}, next_timer() - steady_time());
    fire_next_timer();
  }
}

Duration AgentProcess::steady_time() const { return host.uptime() - host.time_asleep() + time_since_death; }

void AgentProcess::fire_next_timer() { timers_.extract(timers_.begin()).mapped()(); }

}  // namespace lastcall::sim
