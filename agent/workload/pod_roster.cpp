#include "lastcall/workload/pod_roster.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::workload {
namespace {

constexpr Duration detach_patience = 1min;

bool comes_back(const kube::Pod& pod) { return !pod.controller.empty() && (pod.daemon || pod.tolerates_cordon); }

}  // namespace

PodRoster::PodRoster(const config::Kubernetes& config, const std::string& record)
    : force_(config.force), daemonsets_(config.daemonsets) {
  const auto value = json::parse(record);
  if (!value) return;
  for (const json::Value& uid : json::list(*value, "/controllers")) controllers_.insert(json::text(uid));
  for (const json::Value& uid : json::list(*value, "/originals")) originals_.insert(json::text(uid));
}

std::string PodRoster::record() const {
  return json::write({{"controllers", json::array(controllers_.begin(), controllers_.end())},
                      {"originals", json::array(originals_.begin(), originals_.end())}});
}

bool PodRoster::moves(const kube::Pod& pod) const {
  if (pod.finished || pod.mirror || (pod.daemon && !daemonsets_)) return false;
  return !comes_back(pod) || originals_.contains(pod.uid) || !controllers_.contains(pod.controller);
}

std::vector<core::Item> PodRoster::admit(const std::vector<kube::Pod>& pods) {
  std::vector<core::Item> items;
  std::set<std::string> controllers;
  for (const kube::Pod& pod : pods) {
    if (!moves(pod)) continue;
    if (comes_back(pod)) {
      originals_.insert(pod.uid);
      controllers.insert(pod.controller);
    }
    items.push_back({.id = pod.uid,
                     .name = fmt::format("pod {}/{}", pod.space, pod.name),
                     .grace = pod.grace,
                     .wave = pod.daemon     ? daemons
                             : pod.critical ? critical
                                            : ordinary,
                     .askable = true,
                     .forceable = force_,
                     .let_finish = pod.let_finish,
                     .leaving = pod.terminating});
  }
  controllers_.merge(controllers);
  return items;
}

core::Item volume_item(const std::string& unique_name) {
  return {.id = unique_name,
          .name = fmt::format("volume {}", io::after_last(io::after_last(unique_name, '^'), '/')),
          .wave = PodRoster::volumes,
          .patience = detach_patience,
          .blocker = "still attached"};
}

}  // namespace lastcall::workload
