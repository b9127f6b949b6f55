#pragma once

#include <set>

#include "lastcall/kube/pods.hpp"
#include "lastcall/workload/kubernetes/kubernetes.hpp"

namespace lastcall::workload::kubernetes {

/// Decides which of a Node's pods a drain evicts, and in which wave. It does no I/O.
///
/// If a pod bypasses the cordon, its replacement can start here as soon as it is evicted. Evicting that one would only
/// bring another, so replacements are skipped.
class PodTracker {
 public:
  enum Wave : std::uint8_t { ordinary, critical, volumes, daemons };
  enum class Treatment : std::uint8_t {
    evict,
    finished,
    skip,              ///< a mirror or DaemonSet pod
    skip_replacement,  ///< it replaces an evicted pod, and no cordon keeps it out
  };

  /// `record` is what `record()` returned earlier in this drain, if anything.
  PodTracker(const Settings& settings, const std::string& record);

  /// Takes all of the Node's pods, and returns the treatment of each.
  std::vector<Treatment> list(const std::vector<kube::Pod>& pods);
  Treatment change(const kube::Pod& pod);
  void remove(const std::string& uid);

  /// The Node is not cordoned. If the host is going away, every new pod is evicted. Otherwise `max_late_pods` still
  /// applies, so that evictions end.
  void cordon_missing(bool going_away);
  /// The Node is cordoned again. Returns the pods that were skipped only because of `max_late_pods`, which
  /// are now evicted.
  std::vector<kube::Pod> cordon_in_place();

  [[nodiscard]] core::Item item(const kube::Pod& pod) const;

  /// The pods to evict that are still there, by UID.
  [[nodiscard]] const std::map<std::string, kube::Pod>& to_evict() const { return to_evict_; }

  /// The undo record. It is never empty.
  [[nodiscard]] std::string record() const;
  /// Changes when the record does.
  [[nodiscard]] std::size_t revision() const { return replacing_.size() + originals_.size(); }

 private:
  int count_late_pod(const kube::Pod& pod);
  Treatment classify(const kube::Pod& pod);
  void record_leaving(const kube::Pod& pod);

  bool force_;
  bool daemonsets_;
  std::map<std::string, kube::Pod> to_evict_;
  std::set<std::string> replacements_;

  // The record: owners whose next pod will bypass the cordon, and their original pods, which are still evicted.
  std::set<std::string> replacing_;
  std::set<std::string> originals_;

  /// For each owner that has lost a pod here, how many of its pods have arrived since.
  std::map<std::string, int> late_pods_;
  std::map<std::string, kube::Pod> over_late_limit_;  ///< pods that are skipped only because of that count, by UID
  bool cordoned_ = true;
  bool counting_ = true;
};

std::string pod_name(const kube::Pod& pod);

}  // namespace lastcall::workload::kubernetes
