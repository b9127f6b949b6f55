#pragma once

#include "lastcall/workload/kubernetes/own_node.hpp"
#include "lastcall/workload/kubernetes/pod_tracker.hpp"

namespace lastcall::workload::kubernetes {

/// The Node's volumes that a drain waits to see detached: all except those of skipped pods.
class Volumes {
 public:
  explicit Volumes(OwnNode& node) : node_(node) {}

  /// None means that the Node could not be read. One placeholder item then represents all volumes.
  void set_attached(const std::optional<std::set<std::string>>& attached);
  [[nodiscard]] std::vector<core::Item> items() const;

  void add_staying(const kube::Pod& pod);
  void remove_staying(const kube::Pod& pod);

  /// Finds the volumes of skipped pods, and reports each as gone.
  Task<> drop_staying(WorkloadEvents& events);

  /// Reports each volume that is attached or detached. It never ends.
  Task<> follow(WorkloadEvents& events, const PodTracker& tracker);

 private:
  using Claim = std::pair<std::string, std::string>;  ///< its namespace and name

  void update(WorkloadEvents& events, const std::set<std::string>& attached);

  OwnNode& node_;
  std::set<std::string> awaited_;
  std::map<Claim, std::optional<std::string>> staying_;  ///< each with its volume's id, once that is known
};

}  // namespace lastcall::workload::kubernetes
