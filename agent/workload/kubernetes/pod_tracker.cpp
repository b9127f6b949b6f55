#include "lastcall/workload/kubernetes/pod_tracker.hpp"

#include "lastcall/config/values.hpp"

namespace lastcall::workload::kubernetes {
namespace {

/// A pod that is still there this long after its grace is stuck: its kubelet is down, or cannot stop it.
constexpr Duration stuck_pod_timeout = 2min;

/// A scheduler can place a few pods before it sees the cordon. An owner with more than this is bypassing it.
constexpr int max_late_pods = 10;

/// A pod with no controller can still be created again under the same name.
std::string owner_of(const kube::Pod& pod) { return pod.controller.empty() ? pod_name(pod) : pod.controller; }

bool comes_back(const kube::Pod& pod) { return pod.daemon || pod.bypasses_cordon; }

std::optional<WallTime> let_finish_until(const kube::Pod& pod) {
  if (pod.let_finish || pod.do_not_disrupt == "true") return WallTime::max();
  if (pod.do_not_disrupt.empty()) return std::nullopt;
  const auto length = config::parse_duration(pod.do_not_disrupt);
  if (!length || *length == Duration{}) return std::nullopt;
  return pod.started ? *pod.started + *length : WallTime::max();
}

}  // namespace

PodTracker::PodTracker(const Settings& settings, const std::string& record)
    : force_(settings.force), daemonsets_(settings.daemonsets) {
  const auto value = json::parse(record);
  if (!value) return;
  for (const json::Value& uid : json::list(*value, "/controllers")) replacing_.insert(json::text(uid));
  for (const json::Value& uid : json::list(*value, "/originals")) originals_.insert(json::text(uid));
}

std::string PodTracker::record() const {
  return json::write({{"controllers", json::array(replacing_.begin(), replacing_.end())},
                      {"originals", json::array(originals_.begin(), originals_.end())}});
}

/// Counts a pod that arrived after its owner lost one here, and returns the owner's count. 0 if it is not counted.
int PodTracker::count_late_pod(const kube::Pod& pod) {
  const auto late = late_pods_.find(owner_of(pod));
  return counting_ && late != late_pods_.end() ? ++late->second : 0;
}

PodTracker::Treatment PodTracker::classify(const kube::Pod& pod) {
  if (pod.finished) return Treatment::finished;
  if (pod.self || pod.mirror || (pod.daemon && !daemonsets_)) return Treatment::skip;
  if (!to_evict_.contains(pod.uid) && !originals_.contains(pod.uid)) {
    const Treatment skipped = pod.daemon ? Treatment::skip : Treatment::skip_replacement;
    if (replacements_.contains(pod.uid) || (comes_back(pod) && replacing_.contains(owner_of(pod)))) {
      replacements_.insert(pod.uid);
      return skipped;
    }
    if (over_late_limit_.contains(pod.uid) || count_late_pod(pod) > max_late_pods) {
      over_late_limit_.insert_or_assign(pod.uid, pod);
      return skipped;
    }
  }
  if (comes_back(pod)) originals_.insert(pod.uid);
  to_evict_.insert_or_assign(pod.uid, pod);
  return Treatment::evict;
}

void PodTracker::record_leaving(const kube::Pod& pod) {
  late_pods_.try_emplace(owner_of(pod));
  if (comes_back(pod)) replacing_.insert(owner_of(pod));
}

void PodTracker::cordon_missing(bool going_away) {
  cordoned_ = false;
  counting_ = !going_away;
}

std::vector<kube::Pod> PodTracker::cordon_in_place() {
  std::vector<kube::Pod> pods;
  if (std::exchange(cordoned_, true)) return pods;
  counting_ = true;
  for (auto& [owner, count] : late_pods_) count = 0;
  for (const auto& [uid, pod] : std::exchange(over_late_limit_, {})) {
    to_evict_.insert_or_assign(uid, pod);
    pods.push_back(pod);
  }
  return pods;
}

void PodTracker::remove(const std::string& uid) {
  over_late_limit_.erase(uid);
  if (const auto gone = to_evict_.extract(uid)) record_leaving(gone.mapped());
}

PodTracker::Treatment PodTracker::change(const kube::Pod& pod) {
  const Treatment treatment = classify(pod);
  if (treatment == Treatment::finished || (treatment != Treatment::evict && to_evict_.contains(pod.uid)))
    remove(pod.uid);
  if (treatment == Treatment::evict && pod.terminating) record_leaving(pod);
  return treatment;
}

std::vector<PodTracker::Treatment> PodTracker::list(const std::vector<kube::Pod>& pods) {
  // Update the known pods first, so that a new pod can be recognised as a replacement.
  std::map<std::string, kube::Pod> unlisted = to_evict_;
  for (const kube::Pod& pod : pods) {
    if (unlisted.erase(pod.uid) > 0) change(pod);
  }
  for (const auto& [uid, pod] : unlisted) remove(uid);

  std::erase_if(over_late_limit_, [&](const auto& entry) {
    return std::ranges::none_of(pods, [&](const kube::Pod& pod) { return pod.uid == entry.first && !pod.finished; });
  });

  std::vector<Treatment> treatments;
  for (const kube::Pod& pod : pods) treatments.push_back(classify(pod));
  for (const auto& [uid, pod] : to_evict_) {
    if (pod.terminating) record_leaving(pod);
  }
  return treatments;
}

core::Item PodTracker::item(const kube::Pod& pod) const {
  return {.id = pod.uid,
          .name = pod_name(pod),
          .grace = pod.grace,
          .wave = pod.daemon     ? daemons
                  : pod.critical ? critical
                                 : ordinary,
          .askable = true,
          .forceable = force_,
          .let_finish_until = let_finish_until(pod),
          .leaving = pod.terminating,
          .leave_timeout = std::max(pod.grace, pod.deletion_grace) + stuck_pod_timeout};
}

std::string pod_name(const kube::Pod& pod) { return fmt::format("pod {}/{}", pod.namespace_name, pod.name); }

}  // namespace lastcall::workload::kubernetes
