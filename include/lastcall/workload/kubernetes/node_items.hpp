#pragma once

#include "lastcall/workload/kubernetes/volumes.hpp"

namespace lastcall::workload::kubernetes {

/// The Node's pods and volumes during one drain. It reports them to the core as items.
struct NodeItems {
  NodeItems(OwnNode& node, const Settings& settings, const std::string& undo_record)
      : pods(settings, undo_record), volumes(node) {}

  void report_list(WorkloadEvents& events, const std::vector<kube::Pod>& all);
  void report_change(WorkloadEvents& events, const kube::Pod& pod, bool gone);
  /// The cordon is in place, so pods that were skipped only because it was missing are now evicted.
  void report_cordoned(WorkloadEvents& events);

  PodTracker pods;
  Volumes volumes;

 private:
  void record_if_skipped(WorkloadEvents& events, const kube::Pod& pod, PodTracker::Treatment treatment);
};

}  // namespace lastcall::workload::kubernetes
