// Does every notice end, is every change undone, and does the agent then fall silent?
#include "checker/checker.hpp"

namespace lastcall::sim {
namespace {

/// An undo waits this long for a container whose stop request may have been lost.
constexpr Duration longest_container_stop = 70s;

}  // namespace

std::set<Checker::Mark> Checker::marks(bool by_agent) const {
  std::set<Mark> found;
  const Node& node = world_.kube.node;
  if (by_agent ? node.has_agent_marks() : node.cordoned() && !node.cordoned_by_agent) found.insert({Op::uncordon, ""});
  if (world_.ecs.draining() && world_.ecs.drained_by_agent == by_agent) found.insert({Op::set_active, ""});
  for (const TargetGroup& group : world_.elb.groups) {
    if (!group.registered() && group.deregistered_by_agent == by_agent) found.insert({Op::register_target, group.name});
  }
  for (const Unit& unit : world_.systemd.units) {
    if (unit.stopping() && unit.stopped_by_agent == by_agent) found.insert({Op::start_unit, unit.name});
  }
  if (!world_.nomad.eligible() && world_.nomad.changed_by_agent == by_agent) found.insert({Op::set_eligible, ""});
  for (const Container& container : world_.docker.containers) {
    if (by_agent && container.stopping() && !container.removed()) found.insert({Op::start_container, container.name});
  }
  return found;
}

Duration Checker::rest_begins() const {
  constexpr Duration longest_backoff = 5min;
  const auto resumed = script_running_.find(core::Stage::resume);
  Duration from =
      std::max({notices.last_open, marked_, reloaded_, notices.state_file_ready(), world_.host.scripts.exhausted_until,
                resumed == script_running_.end() ? long_ago : resumed->second, not_in_service_ + 1min + 10s});
  from = due(from, {&world_.metadata}, longest_backoff);
  from = due(from, {&world_.kube, &world_.ecs, &world_.ecs_agent, &world_.systemd}, longest_backoff);
  from = due(from, {&world_.nomad}, longest_backoff);
  if (world_.has_engine) from = due(from, {&world_.docker}, longest_backoff) + longest_container_stop;
  return due(from, {&world_.group, &world_.elb}, longest_backoff);
}

void Checker::check_undo() {
  const std::set<Mark> ours = marks(true);
  std::erase_if(orphaned_, [&](const Mark& mark) { return !ours.contains(mark); });
  // A resume waits for the first polls, for the state file, and for a shutdown's scripts.
  const Duration over = std::max({notices.last_cordon, notices.last_scripts, notices.state_file_ready()});
  const Duration drain_over = std::max({notices.last_drain, notices.last_scripts, notices.state_file_ready()});
  for (const Mark& mark : ours) {
    if (orphaned_.contains(mark)) continue;
    const bool in_service = !world_.group.state || world_.group.state == "InService";
    if (mark.first == Op::register_target && !in_service) continue;
    marked_ = now();
    // With no state file, the Node's marks are removed once the metadata shows that no notice needs them.
    const Duration node = kube_due(state_lost_ == long_ago ? over : due(over, {&world_.metadata}), 1min);
    const Duration ecs = aws_due(drain_over, {&world_.ecs, &world_.ecs_agent}, 1min);
    const Duration units = due(drain_over, {&world_.systemd}, 1min);
    const Duration nomad = due(over, {&world_.nomad}, 1min);
    // Each wave may first be waited for.
    const Duration containers = world_.has_engine
                                    ? due(std::max(drain_over, container_stopping_), {&world_.docker}, 1min) +
                                          2 * longest_container_stop + 8 * world_.docker.latency()
                                    : long_ago;
    const std::map<Op, Duration> limits{{Op::uncordon, node},
                                        {Op::set_active, ecs},
                                        {Op::set_eligible, nomad},
                                        {Op::start_unit, units},
                                        {Op::start_container, containers}};
    Duration limit = never;
    if (mark.first == Op::register_target) {
      // Traffic comes back last.
      const Duration last =
          std::max({kube_due(drain_over), ecs, units, containers, due(drain_over, {&world_.nomad}),
                    script_running_[core::Stage::resume], world_.host.scripts.exhausted_until, not_in_service_ + 1min});
      limit = aws_due(due(last, {&world_.metadata}), {&world_.group, &world_.elb}, 5min);
    } else {
      limit = limits.at(mark.first);
    }
    expect(now() < limit, Promise::never_stuck, "no notice is active, but there has been no {} {}", mark.first,
           mark.second);
  }

  // On a host that is going away, or if the read is denied, DRAINING is set without knowing the status before.
  if (notices.find(core::NoticeKind::spot) || notices.find(core::NoticeKind::scale_in) ||
      world_.ecs.last_denial + 1s >= now())
    theirs_.erase({Op::set_active, ""});
  const bool never_told = notices.last_open == long_ago;
  if (never_told || now() > rest_begins()) theirs_ = marks(false);
  if (now() < rest_begins() || now() < world_.host.disk.stalled_until(Volume::run) + 2s) return;
  const bool out_of_service = world_.group.state && world_.group.state != "InService";
  expect(phase_ == "watching" || (out_of_service && waits_only_for_service_), Promise::never_stuck,
         "the phase is still {}", phase_);
  expect(accepting_work_, Promise::never_stuck, "applications are still told to take no work");
}

void Checker::check_call(const Server& server, const Call& call) {
  notices.update();
  expect(world_.kube.pods.size() < 60, Promise::never_stuck, "a pinned pod is evicted again and again");
  const bool moving = world_.metadata.target != target_ || (world_.group.state && world_.group.state != target_);
  // A look-up that failed is repeated after up to 5 minutes, however short the outage was.
  const bool retrying = &server == &world_.group && now() < due(server.recovered(0s) + 5min, {&server});
  expect(moving || retrying || now() < rest_begins(), Promise::silent_at_rest, "{} is called at rest", server.name());

  if (!call.path.starts_with("/api/v1/pods") || !call.parameter("watch").empty()) return;
  pod_lists_.push_back(now());
  while (pod_lists_.front() < now() - 30s) pod_lists_.pop_front();
  expect(pod_lists_.size() < 60, Promise::silent_at_rest, "the pods are listed twice a second");
}

}  // namespace lastcall::sim
