#include "lastcall/workload/containers/stop_order.hpp"

namespace lastcall::workload::containers {
namespace {

/// A container that is left to finish comes after all others, so that only what it depends on waits for it.
constexpr int let_finish_wave = 1000;

int first_wave(bool let_finish) { return let_finish ? let_finish_wave : 0; }

}  // namespace

bool StopOrder::add(const docker::Container& container) {
  if (container.service.empty()) return false;
  auto [entry, changed] = services_.try_emplace(container.service);
  Service& service = entry->second;
  changed |= container.let_finish && !std::exchange(service.let_finish, true);
  for (const std::string& dependency : container.depends_on) {
    changed |= service.depends_on.insert(dependency).second;
    services_.try_emplace(dependency);
  }
  return changed;
}

// Kahn's algorithm. Compose refuses a cycle, but labels can be written by hand: its members keep the waves they have.
void StopOrder::sort() {
  std::map<std::string, int> dependents;
  for (auto& [name, service] : services_) {
    service.wave = first_wave(service.let_finish);
    for (const std::string& dependency : service.depends_on) ++dependents[dependency];
  }
  std::vector<const Service*> ready;
  for (const auto& [name, service] : services_) {
    if (!dependents.contains(name)) ready.push_back(&service);
  }
  while (!ready.empty()) {
    const Service& service = *ready.back();
    ready.pop_back();
    for (const std::string& name : service.depends_on) {
      Service& dependency = services_.at(name);
      dependency.wave = std::max(dependency.wave, service.wave + 1);
      if (--dependents.at(name) == 0) ready.push_back(&dependency);
    }
  }
}

int StopOrder::wave(const docker::Container& container) const {
  const auto service = services_.find(container.service);
  return service == services_.end() ? first_wave(container.let_finish) : service->second.wave;
}

StopOrder::ByService StopOrder::time_for_dependencies(const ByService& stop_timeouts) const {
  const auto or_zero = [](const ByService& times, const std::string& name) {
    return times.contains(name) ? times.at(name) : Duration{};
  };
  std::multimap<int, std::string, std::greater<>> last_first;
  for (const auto& [name, service] : services_) last_first.emplace(service.wave, name);
  ByService times;
  for (const auto& [wave, name] : last_first) {
    Duration longest{};
    for (const std::string& dependency : services_.at(name).depends_on)
      longest = std::max(longest, or_zero(stop_timeouts, dependency) + or_zero(times, dependency));
    times[name] = longest;
  }
  return times;
}

}  // namespace lastcall::workload::containers
