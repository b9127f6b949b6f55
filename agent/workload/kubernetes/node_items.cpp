#include "lastcall/workload/kubernetes/node_items.hpp"

namespace lastcall::workload::kubernetes {

using Treatment = PodTracker::Treatment;

void NodeItems::report_list(WorkloadEvents& events, const std::vector<kube::Pod>& all) {
  const std::vector<Treatment> treatments = pods.list(all);
  std::vector<core::Item> items = volumes.items();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (treatments[i] == Treatment::evict) items.push_back(pods.item(all[i]));
    record_if_skipped(events, all[i], treatments[i]);
  }
  events.set_undo_record(pods.record());
  events.list(std::move(items));
}

void NodeItems::report_change(WorkloadEvents& events, const kube::Pod& pod, bool gone) {
  const std::size_t revision = pods.revision();
  if (gone) pods.remove(pod.uid);
  const Treatment treatment = gone ? Treatment::finished : pods.change(pod);
  if (pods.revision() != revision) events.set_undo_record(pods.record());
  record_if_skipped(events, pod, treatment);
  treatment == Treatment::evict ? events.changed(pods.item(pod)) : events.gone(pod.uid);
}

void NodeItems::report_cordoned(WorkloadEvents& events) {
  for (const kube::Pod& pod : pods.cordon_in_place()) {
    volumes.remove_staying(pod);
    events.changed(pods.item(pod));
  }
}

void NodeItems::record_if_skipped(WorkloadEvents& events, const kube::Pod& pod, Treatment treatment) {
  if (treatment == Treatment::skip || treatment == Treatment::skip_replacement) volumes.add_staying(pod);
  if (treatment != Treatment::skip_replacement) return;
  events.report({pod_name(pod), "left alone: it replaces an evicted pod, and the cordon did not keep it out",
                 core::Effect::noted});
}

}  // namespace lastcall::workload::kubernetes
