#pragma once

#include "lastcall/workload/own_node.hpp"
#include "lastcall/workload/pod_roster.hpp"

namespace lastcall::workload {

/// The Node's volumes that a drain waits to see detached: all but those of pods that stay.
class Volumes {
 public:
  explicit Volumes(OwnNode& node) : node_(node) {}

  /// With none, the Node could not be read, and one item stands for whatever is attached.
  void set_attached(const std::optional<std::set<std::string>>& attached);
  [[nodiscard]] std::vector<core::Item> items() const;

  void add_staying(const kube::Pod& pod);
  void remove_staying(const kube::Pod& pod);

  /// Finds the volumes of the pods that stay, and reports each gone.
  Task<> drop_staying(WorkloadEvents& events);

  /// Reports each volume that is attached or detached. It never ends.
  Task<> follow(WorkloadEvents& events, const PodRoster& roster);

 private:
  using Claim = std::pair<std::string, std::string>;  ///< its namespace and name

  void update(WorkloadEvents& events, const std::set<std::string>& attached);

  OwnNode& node_;
  std::set<std::string> awaited_;
  std::map<Claim, std::optional<std::string>> staying_;  ///< each with its volume's id, once that is known
};

}  // namespace lastcall::workload
