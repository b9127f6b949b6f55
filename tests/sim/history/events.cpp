// What can happen in a history.
#include "history/history.hpp"

namespace lastcall::sim {
namespace {

bool has_closed(const GroupHook& hook) { return hook.transition == core::Transition::terminating && !hook.open; }

}  // namespace

void History::give_spot_notice() {
  Metadata& metadata = world_.metadata;
  if (metadata.spot && timeline_.wall() < metadata.spot->time + 2min) return;
  metadata.interrupt(timeline_.one_of<Duration>({2min, 2min, 2min, 45s}),
                     timeline_.one_of({"terminate", "terminate", "stop", "hibernate"}));
  spot_fails_ = timeline_.chance(10);
}

void History::give_maintenance_notice() {
  if (!world_.metadata.maintenance.empty() && timeline_.chance(50)) {
    timeline_.trace("**", "the maintenance event is cancelled");
    return world_.metadata.maintenance.clear();
  }
  constexpr WallTime year_9999{std::chrono::sys_days{std::chrono::year{9999} / 1 / 1}};
  const auto in = timeline_.one_of<Duration>({90s, 3min, 3min, 48h});
  const WallTime soon_after = std::chrono::floor<std::chrono::seconds>(timeline_.wall() + in + 1min);
  world_.metadata.schedule(timeline_.one_of({"instance-stop", "instance-stop", "system-reboot", "system-maintenance"}),
                           in, timeline_.one_of<std::optional<WallTime>>({std::nullopt, soon_after, year_9999}));
}

void History::give_notice() {
  Metadata& metadata = world_.metadata;
  AutoScaling& group = world_.group;
  Systemd& systemd = world_.systemd;
  switch (timeline_.pick(0, 11)) {
    case 0:
    case 1:
      return give_spot_notice();
    case 2:
    case 3:
      // A termination is called off only before any of its hooks has closed.
      if (group.state == "Terminating" || group.state == "Standby" ||
          (group.state == "Terminating:Wait" && std::ranges::none_of(group.hooks, has_closed)))
        return group.move_to("InService");
      if (group.state != "InService") return;
      if (timeline_.chance(10)) return group.move_to("Standby");
      return group.scale_in(timeline_.chance(25) ? "Warmed:Stopped" : "Terminated",
                            timeline_.one_of<Duration>({0s, 0s, 40s}));
    case 4:
      metadata.rebalance = timeline_.chance(80) ? std::optional{timeline_.wall()} : std::nullopt;
      return timeline_.trace("**", "rebalance recommendation: {}", metadata.rebalance.has_value());
    case 5:
    case 6:
      return give_maintenance_notice();
    case 7:
      if (world_.host.power() != Host::Power::on) return;
      if (!systemd.shutdown.empty()) return systemd.cancel_shutdown();
      systemd.begin_shutdown(timeline_.one_of({"poweroff", "reboot", "soft-reboot"}));
      return checker_->notices.update();
    case 8:
    case 9:
      return checker_->notices.send_drain(timeline_.one_of<std::optional<Duration>>({std::nullopt, 5s, 1min}));
    default:
      return checker_->notices.send_resume();
  }
}

Server& History::any_server() {
  World& w = world_;
  return *timeline_.one_of<Server*>({&w.metadata, &w.metadata, &w.group, &w.group, &w.kube, &w.kube, &w.kube, &w.elb,
                                     &w.ecs, &w.ecs_agent, &w.nomad, &w.docker, &w.systemd, &w.webhook});
}

void History::break_server() {
  Server& server = any_server();
  const auto length = timeline_.one_of<Duration>({2s, 10s, 40s, 3min});
  if (timeline_.chance(15)) {
    world_.kube.set_watch_fault(timeline_.one_of({WatchFault::forbidden, WatchFault::reset, WatchFault::silent}));
    return timeline_.after(3 * length, [this] { world_.kube.set_watch_fault(WatchFault::none); });
  }
  if (timeline_.chance(35)) {
    // An API server gives up on a write after 34 s.
    const Duration limit = &server == &world_.kube ? 34s : &server == &world_.metadata && wrong_clock_ ? 1s : 35s;
    const Duration latency = std::min(limit, timeline_.one_of<Duration>({300ms, 2s, 6s, 6s, 12s, 35s}));
    const auto before = timeline_.one_of<Duration>({1ms, latency / 2, latency - 1ms});
    server.jitter = timeline_.chance(50);
    server.set_latency(before, latency - before);
    return timeline_.after(3 * length, [&server] { server.set_latency(5ms); });
  }
  server.retry_after = timeline_.one_of<std::optional<Duration>>({server.retry_after, server.retry_after, 30s});
  server.set_fault(static_cast<Fault>(timeline_.pick(1, static_cast<int>(Fault::loses_replies))),
                   timeline_.one_of({100, 100, 50}));
  timeline_.after(length, [&server] { server.set_fault(Fault::none); });
}

void History::break_host() {
  Host& host = world_.host;
  if (host.power() != Host::Power::on) return;
  switch (timeline_.pick(0, 9)) {
    case 0:
      stays_down_until_ = timeline_.now() + timeline_.one_of<Duration>({0s, 10s, 2min});
      return host.kill_agent();
    case 1:
    case 2:
      give_notice();
      return host.kill_agent_after(timeline_.pick(0, 400));
    case 3:
      return host.stop_agent();
    case 4:
      host.power_off();
      return boot_later();
    case 5:
    case 6:
    case 7:
      return host.disk.stall(timeline_.one_of({Volume::state, Volume::state, Volume::run, Volume::root}),
                             timeline_.one_of<Duration>({2s, 20s, 2min}));
    case 8:
      return host.scripts.exhaust_processes(timeline_.one_of<Duration>({2s, 15s}));
    default:
      if (!wrong_clock_) return;
      host.clock_error = timeline_.one_of<Duration>({-3h, -100s, 0s, 100s, 3h});
      return timeline_.trace("**", "the host's clock is off by {} s", host.clock_error / 1s);
  }
}

void History::give_bad_reply() {
  Metadata& metadata = world_.metadata;
  switch (timeline_.pick(0, 6)) {
    case 0:
    case 1:
      metadata.next_date_error = timeline_.one_of<Duration>({-1h, 1h});
      return timeline_.trace("**", "the next metadata reply has a wrong Date");
    case 2:
      return metadata.answer_once(Metadata::maintenance_path, "[]");
    case 3:
      return metadata.answer_once(
          Metadata::spot_path,
          Metadata::spot_body({"terminate", timeline_.wall() + timeline_.one_of<Duration>({-1h, 24h * 3650})}));
    case 4:
      return metadata.expire_tokens();
    case 5:
      return metadata.hide_role(timeline_.between(1s, 10s));
    default:
      return world_.group.hide_instance(timeline_.between(1s, 5s));
  }
}

void History::act_as_another_tool() {
  Kubernetes& kube = world_.kube;
  Ecs& ecs = world_.ecs;
  Nomad& nomad = world_.nomad;
  switch (timeline_.pick(0, 9)) {
    case 0:
      if (world_.has_kubernetes) kube.set_cordon(!kube.node.cordoned());
      return;
    case 1:
      if (world_.has_ecs) ecs.set_draining(!ecs.draining());
      return;
    case 2:
      for (TargetGroup& group : world_.elb.groups) {
        timeline_.trace("**", "another tool {}registers the instance in {}", group.registered() ? "de" : "",
                        group.name);
        group.registered() ? world_.elb.deregister(group) : world_.elb.register_target(group);
      }
      return;
    case 3:
      if (world_.has_ecs && !ecs.draining()) add_task();
      return;
    case 4:
      if (!world_.has_nomad) return;
      if (!nomad.eligible()) return nomad.make_eligible();
      return timeline_.chance(50) ? nomad.drain() : nomad.make_ineligible();
    case 5:
      if (world_.has_nomad && nomad.eligible()) add_allocation();
      return;
    case 6:
      if (!world_.docker.containers.empty()) add_container();
      return;
    default:
      if (world_.has_kubernetes) add_pod();  // it may tolerate the cordon
      return;
  }
}

void History::offer_jobs() {
  const auto pause = timeline_.one_of<Duration>({1ms, 40ms, 300ms});
  const auto takes = timeline_.one_of<Duration>({50ms, 3s, 40s, 5min});
  const bool hidden = timeline_.chance(20);
  for (int count = timeline_.pick(1, 8); count > 0; --count) {
    timeline_.after(count * pause, [this, takes, hidden] {
      if (world_.host.power() != Host::Power::on) return;
      if (HeldJob* job = world_.host.jobs.offer(takes)) job->hidden = hidden;
    });
  }
}

/// Keys are set to their defaults, or unset. That changes no duty, but makes their workloads anew.
void History::reload() {
  std::string text;
  const auto maybe = [&](bool applies, std::string_view line) {
    if (applies && timeline_.chance(50)) text += fmt::format("{}\n", line);
  };
  maybe(world_.has_kubernetes, "kubernetes.daemonsets = false");
  maybe(world_.has_ecs, "ecs.stop_timeout = '30s'");
  maybe(world_.has_nomad, "nomad.address = 'http://127.0.0.1:4646'");
  maybe(world_.has_engine, "docker.socket = '/run/docker.sock'");
  maybe(true, "load_balancer.target_groups = []");
  maybe(true, "systemd.stop_first = []");
  maybe(true, "holds.allow = 'anyone'");
  world_.host.disk.files["/etc/lastcall/config.d/reload.toml"].content = text;
  if (world_.host.command(daemon::control::Reload{})) checker_->on_reload();
}

}  // namespace lastcall::sim
