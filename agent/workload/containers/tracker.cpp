#include "lastcall/workload/containers/tracker.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"

namespace lastcall::workload::containers {
namespace {

constexpr int parallel_inspections = 16;
constexpr Duration inspect_retry = 2s;

/// Text that holds the id of the container that this process runs in, if there is one. The id is in the path of its
/// control group, or else in the source of /etc/hostname. Other mounts would also name a host's containers.
std::string read_own_ids() {
  constexpr std::size_t limit = std::size_t{4} * 1024 * 1024;
  const auto groups = io::read_file("/proc/self/cgroup", limit);
  const auto mounts = io::read_file("/proc/self/mountinfo", limit);
  std::string text = groups ? *groups : "";
  for (const std::string& mount : io::split(mounts ? *mounts : "", '\n')) {
    if (mount.find(" /etc/hostname ") != std::string::npos) text += mount;
  }
  return text;
}

}  // namespace

Tracker::Tracker(docker::Engine& engine, docker::Stopper& stopper)
    : engine_(engine), stopper_(stopper), own_ids_(engine.loop(), 24h, read_own_ids) {}

Task<Result<>> Tracker::list() {
  const std::optional<std::string> own_ids = co_await own_ids_.get();
  const Instant began = io::now().mono;
  auto listed = co_await engine_.list_running();
  if (!listed) co_return listed.error();
  co_await update_order(*listed);
  listed_at_ = began;

  for (auto& [id, tracked] : tracked_) tracked.listed = false;
  for (docker::Container& container : *listed) {
    if (!container.running || container.ignored || (own_ids && own_ids->find(container.id) != std::string::npos))
      continue;
    if (container.manager == docker::Manager::swarm) {
      problems_.push_back({title(container.name),
                           "left running, as Swarm would start it here again; drain the node from a hook",
                           core::Effect::noted});
    }
    if (container.manager != docker::Manager::none) continue;
    Tracked& tracked = tracked_[container.id];
    tracked.container = std::move(container);
    tracked.listed = true;
    tracked.last_listed = began;
  }
  drop_exited();
  co_return success;
}

/// A service that has exited, such as a migration, can link two that still run.
Task<> Tracker::update_order(const std::vector<docker::Container>& listed) {
  bool changed = false;
  for (const docker::Container& container : listed) changed |= order_.add(container);
  if (!changed) co_return;
  order_.sort();
  if (std::ranges::all_of(listed, [](const docker::Container& each) { return each.depends_on.empty(); })) co_return;
  const auto composed = co_await engine_.list_composed();
  if (!composed) co_return;  // the direct dependencies still hold
  for (const docker::Container& container : *composed) order_.add(container);
  order_.sort();
}

bool Tracker::timed_out(const std::string& id) const {
  const docker::Stopper::Stop* stop = stopper_.find(id);
  return stop && std::min(stop->ends, io::now().mono) >= stop->began + stop->timeout;
}

/// One whose stop request was answered within its timeout needs no inspection.
void Tracker::drop_exited() {
  std::erase_if(tracked_, [this](const auto& entry) {
    const auto& [id, tracked] = entry;
    const docker::Stopper::Stop* stop = stopper_.find(id);
    if (tracked.listed || !stop || timed_out(id) || stop->ends > io::now().mono) return false;
    stopper_.forget(id);
    return true;
  });
}

Task<> Tracker::inspect() {
  std::vector<std::string> ids;
  for (auto& [id, tracked] : tracked_) {
    const docker::Stopper::Stop* stop = stopper_.find(id);
    const bool answer_will_tell = stop && stop->open() && !timed_out(id);
    const bool needed = tracked.listed ? !tracked.details : !answer_will_tell;
    if (!needed || io::now().mono < tracked.next_inspection) continue;
    tracked.next_inspection = Instant::max();
    ids.push_back(id);
  }
  std::vector<Task<>> workers;
  while (std::ssize(workers) < std::min<std::ptrdiff_t>(parallel_inspections, std::ssize(ids)))
    workers.push_back(inspect_each(ids));
  if (!workers.empty()) co_await io::all(std::move(workers));
}

Task<> Tracker::inspect_each(std::vector<std::string>& ids) {
  while (!ids.empty()) {
    const std::string id = std::move(ids.back());
    ids.pop_back();
    const auto details = co_await engine_.inspect(id);
    const auto entry = tracked_.find(id);
    if (entry == tracked_.end()) continue;
    Tracked& tracked = entry->second;
    tracked.next_inspection = details ? Instant::min() : io::now().mono + inspect_retry;
    if (details) tracked.details = *details;
    if (!docker::has_stopped(details)) continue;

    // One that has been removed no longer shows how it ended.
    if (timed_out(id) && (!details || details->killed)) {
      problems_.push_back(
          {title(tracked.container.name),
           fmt::format("killed by the engine, {} after its stop signal", to_text(stopper_.find(id)->timeout)),
           core::Effect::forced});
    }
    stopper_.forget(id);
    tracked_.erase(entry);
  }
}

void Tracker::follow(const std::string& id, const std::string& name) { tracked_.try_emplace(id, Tracked{{id, name}}); }

void Tracker::clear() {
  tracked_.clear();
  problems_.clear();
  order_ = {};
}

/// Podman lists no container that it is stopping, even if it has been restarted and will never finish the stop.
bool Tracker::is_stopping(const Tracked& tracked) const {
  if (stopper_.stopping(tracked.container.id, listed_at_)) return true;
  return !tracked.listed && io::now().mono < tracked.last_listed + tracked.stop_timeout() + docker::kill_time;
}

std::vector<core::Item> Tracker::items() const {
  StopOrder::ByService stop_timeouts;
  for (const auto& [id, tracked] : tracked_) {
    Duration& longest = stop_timeouts[tracked.container.service];
    longest = std::max(longest, tracked.stop_timeout());
  }
  StopOrder::ByService margins = order_.time_for_dependencies(stop_timeouts);

  std::vector<core::Item> all;
  all.reserve(tracked_.size());
  for (const auto& [id, tracked] : tracked_) {
    all.push_back({.id = id,
                   .name = title(tracked.container.name),
                   .grace = tracked.stop_timeout(),
                   .wave = wave(tracked.container),
                   .askable = true,
                   .leaving = is_stopping(tracked),
                   .force_margin = margins[tracked.container.service]});
    if (tracked.container.let_finish) all.back().let_finish_until = WallTime::max();
  }
  return all;
}

const docker::Container* Tracker::find(const std::string& id) const {
  const auto entry = tracked_.find(id);
  return entry == tracked_.end() ? nullptr : &entry->second.container;
}

std::vector<std::string> Tracker::auto_removed() const {
  std::vector<std::string> names;
  for (const auto& [id, tracked] : tracked_) {
    if (tracked.details && tracked.details->auto_remove) names.push_back(tracked.container.name);
  }
  return names;
}

}  // namespace lastcall::workload::containers
