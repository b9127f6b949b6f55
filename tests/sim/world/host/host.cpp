#include "world/host/host.hpp"

namespace lastcall::sim {

void Host::start_agent(const Program& program) {
  timeline.trace("**", "the agent starts");
  agent_since_ = timeline.now();
  process_ = std::make_unique<AgentProcess>(*this, program);
}

void Host::stop_agent() {
  if (!process_) return;
  timeline.trace("**", "the agent gets SIGTERM");
  agent_since_ = never;
  process_->stop.set();
}

void Host::kill_agent() {
  if (process_) end_process("is killed");
}

void Host::end_process(std::string_view how) {
  timeline.trace("**", "the agent {}", how);
  scripts.kill_all();
  process_.reset();
  ++agent_exits_;
  agent_since_ = never;
  paused_until_ = disk.blocked_until = long_ago;
  waits_to_live_.reset();
  if (on_agent_exit) on_agent_exit();
}

bool Host::command(const daemon::ControlRequest& request, std::function<void(const io::Reply&)> on_reply) {
  if (!process_ || !process_->control_socket || power_ != Power::on) return false;
  const io::Request encoded = daemon::encode_request(request);
  timeline.trace("**", "command {} {}", encoded.url, encoded.body);
  process_->control_socket({encoded.method, encoded.url, {}, encoded.body}, std::move(on_reply));
  return true;
}

void Host::power_off() {
  timeline.trace("**", "the host is off");
  kill_agent();
  jobs.end_all();
  disk.lose_power();
  power_ = Power::off;
}

void Host::boot() {
  timeline.trace("**", "the host boots");
  power_ = Power::on;
  ++boots_;
  booted_ = timeline.now() - 10s;
  asleep_ = {};
  systemd.boot();
}

void Host::soft_reboot() {
  timeline.trace("**", "user space restarts");
  kill_agent();
  jobs.end_all();
  systemd.boot();
}

void Host::hibernate() {
  timeline.trace("**", "the host hibernates");
  power_ = Power::hibernated;
  hibernated_at_ = timeline.now();
  agent_since_ = never;
}

void Host::wake() {
  timeline.trace("**", "the host wakes");
  power_ = Power::on;
  asleep_ += timeline.now() - hibernated_at_;
  if (process_ && !process_->stop.is_set()) agent_since_ = timeline.now();
}

void Host::run_agent_until_idle() {
  while (process_ && power_ == Power::on && timeline.now() >= blocked_until() && process_->loop.poll_one() > 0) {
    if (process_->exited()) return end_process("exits");
    if (waits_to_live_ && --*waits_to_live_ < 0) return kill_agent();
  }
}

Duration Host::next_timer() const {
  if (!process_ || power_ != Power::on) return never;
  if (timeline.now() < blocked_until()) return blocked_until();
  return timeline.now() + std::min(never, process_->next_timer() - process_->steady_time());
}

void Host::fire_next_timer() {
  if (process_->next_timer() <= process_->steady_time()) process_->fire_next_timer();
}

}  // namespace lastcall::sim
