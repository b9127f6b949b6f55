#include "history/history.hpp"

namespace lastcall::sim {
namespace {

/// Far longer than any notice of a history can last after the calm has begun.
constexpr Duration max_length = 1h;

}  // namespace

History::History(std::uint32_t seed, bool tracing) : world_(seed) {
  timeline_.tracing = tracing;
  choose_host();
  checker_.emplace(world_);
}

void History::schedule_events() {
  const Duration length = timeline_.between(1min, 5min);
  Duration last{};
  const auto add = [&](int count, void (History::*event)()) {
    for (; count > 0; --count) {
      // Most bugs need two things to happen close together.
      last = timeline_.chance(40)   ? last + timeline_.one_of<Duration>({1ms, 30ms, 700ms, 4s})
             : timeline_.chance(15) ? Duration{}
                                    : timeline_.between({}, length);
      timeline_.after(std::min(last, length), [this, event] { (this->*event)(); });
    }
  };
  for (int round = timeline_.pick(1, 4); round > 0; --round) {
    add(timeline_.pick(0, 2), &History::break_server);
    add(timeline_.pick(1, 2), &History::give_notice);
    add(timeline_.pick(0, 2), &History::break_host);
    add(timeline_.pick(0, 1), &History::give_bad_reply);
    add(timeline_.pick(0, 1), &History::act_as_another_tool);
    add(timeline_.pick(0, 1), &History::reload);
    add(timeline_.pick(0, 1), &History::offer_jobs);
  }
  timeline_.after(length + timeline_.between(1s, 2min), [this] { become_calm(); });
}

void History::become_calm() {
  timeline_.trace("**", "calm begins");
  calm_ = true;
  world_.metadata.maintenance.clear();
  world_.kube.node.ready = true;
}

void History::boot_later(std::function<void()> before) {
  timeline_.after(timeline_.between(5s, 40s), [this, before = std::move(before)] {
    if (before) before();
    world_.host.power() == Host::Power::hibernated ? world_.host.wake() : world_.host.boot();
  });
}

void History::start_instance_later(bool launch) {
  boot_later([this, launch] {
    world_.metadata.pending_time = timeline_.wall();
    if (launch) world_.group.launch();
  });
}

void History::supervise() {
  Host& host = world_.host;
  Metadata& metadata = world_.metadata;
  AutoScaling& group = world_.group;
  const bool interrupted = metadata.spot && !spot_fails_ && timeline_.wall() >= metadata.spot->time;
  terminated_ = (interrupted && metadata.spot->action == "terminate") ||
                (group.state == "Terminating:Proceed" && timeline_.chance(5));
  if (host.power() != Host::Power::on || terminated_) return;

  if (interrupted) {
    metadata.spot->action == "stop" || !world_.systemd.shutdown.empty() ? host.power_off() : host.hibernate();
    metadata.spot.reset();
    metadata.rebalance.reset();
    metadata.expire_tokens();
    start_instance_later(false);
  } else if (group.state == "Warmed:Stopped" || group.state == "Warmed:Running") {
    if (!timeline_.chance(10)) return;
    if (group.state == "Warmed:Running") return group.launch();
    host.power_off();
    start_instance_later(true);
  } else if (world_.systemd.shutdown_may_proceed()) {
    if (host.agent_running()) return host.stop_agent();
    if (world_.systemd.shutdown == "soft-reboot") return host.soft_reboot();
    host.power_off();
    boot_later();
  } else if (calm_ && checker_->notices.find(core::NoticeKind::manual) && timeline_.chance(20)) {
    checker_->notices.send_resume();
  }
}

std::optional<Violation> History::play() {
  Host& host = world_.host;
  schedule_events();
  try {
    world_.run_for({});
    while (!checker_->violation && !terminated_ && !(calm_ && checker_->at_rest())) {
      if (timeline_.now() > max_length) checker_->violation = {Promise::never_stuck, "the host never rests"};
      const bool may_start = host.power() == Host::Power::on && world_.systemd.shutdown.empty();
      if (may_start && !host.agent_running() && timeline_.now() >= stays_down_until_) host.start_agent();
      world_.run_for(1s);
      checker_->check();
      supervise();
    }
  } catch (const std::exception& error) {
    checker_->violation = {Promise::survives_failures, error.what()};
  }
  host.kill_agent();
  return checker_->violation;
}

}  // namespace lastcall::sim
