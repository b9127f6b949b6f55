#pragma once

#include <set>

#include "lastcall/config/config.hpp"
#include "lastcall/core/workload.hpp"
#include "lastcall/kube/pods.hpp"

namespace lastcall::workload {

/// Which of a Node's pods a drain moves, and in which wave. It does no I/O.
class PodRoster {
 public:
  enum Wave : std::uint8_t { ordinary, critical, volumes, daemons };

  /// `record` is what `record()` gave earlier in this drain, if anything.
  PodRoster(const config::Kubernetes& config, const std::string& record);

  /// Takes in pods that were seen at the same time, and gives the items among them.
  std::vector<core::Item> admit(const std::vector<kube::Pod>& pods);

  /// Never empty.
  [[nodiscard]] std::string record() const;

 private:
  [[nodiscard]] bool moves(const kube::Pod& pod) const;

  bool force_;
  bool daemonsets_;
  // A pod that no cordon keeps out is replaced here as soon as it is evicted. Only its controller's first ones are
  // moved.
  std::set<std::string> controllers_;
  std::set<std::string> originals_;
};

core::Item volume_item(const std::string& unique_name);

}  // namespace lastcall::workload
