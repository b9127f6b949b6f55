#include "lastcall/io/process.hpp"

#include <csignal>

#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"
#include "world/host/host.hpp"

// The agent's children, its environment, its log and its messages to systemd.

namespace lastcall::io {

/// Scripts print nothing, so a pipe only closes.
struct Pipe::Impl {
  explicit Impl(Loop& loop) : closed(loop) {}
  AsyncEvent closed;
};

Pipe::Pipe(Loop& loop) : impl_(std::make_shared<Impl>(loop)) {}

Task<std::string_view> Pipe::read() {
  co_await impl_->closed.wait();
  co_return std::string_view{};
}

void Pipe::discard_rest() { impl_->closed.set(); }

struct Process::Impl {
  explicit Impl(Loop& loop) : exited(loop) {}
  AsyncEvent exited;
  sim::ScriptRun* run = nullptr;
};

Process::Process(Loop& loop) : impl_(std::make_unique<Impl>(loop)) {}

Process::~Process() {
  signal_group(SIGKILL);
  if (impl_->run) impl_->run->on_exit = nullptr;
}

Result<> Process::start(const Command& command, Pipe& out, Pipe& /*errors*/) {
  const sim::AgentProcess& parent = sim::AgentProcess::current();
  if (parent.dead) return fail(Cause::transient, "the agent has been killed");
  const auto run = parent.host.scripts.start(command);
  if (!run) return run.error();
  impl_->run = *run;
  impl_->run->on_exit = [this, pipe = out.impl_] {
    pipe->closed.set();
    impl_->exited.set();
  };
  return success;
}

Task<Result<>> Process::wait() {
  if (!impl_->run->exit) co_await impl_->exited.wait();
  co_return *impl_->run->exit;
}

void Process::signal_group(int signal) const {
  if (impl_->run) sim::AgentProcess::current().host.scripts.signal(*impl_->run, signal);
}

std::string environment(const char* /*name*/) { return ""; }
Environment basic_environment() { return {{"PATH", "/usr/bin"}}; }

void systemd::notify(const std::string& state) {
  const sim::AgentProcess& process = sim::AgentProcess::current();
  if (state == "WATCHDOG=1" && !process.dead) process.host.last_watchdog_ping = process.host.timeline.now();
}

std::optional<Duration> systemd::watchdog_timeout() { return 15s; }

}  // namespace lastcall::io

namespace lastcall::log {

void write(Level level, std::string_view text, std::string_view item) {
  const sim::AgentProcess& process = sim::AgentProcess::current();
  if (level != Level::debug && !process.dead)
    process.host.timeline.trace("agent", "{}{}{}", item, item.empty() ? "" : ": ", text);
}

void set_episode(std::string_view /*episode*/, std::string_view /*notice*/) {}
bool congested() { return false; }
void configure(Level /*min_level*/, Format /*format*/) {}

}  // namespace lastcall::log
