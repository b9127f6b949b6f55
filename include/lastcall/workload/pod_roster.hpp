#pragma once

#include <set>

#include "lastcall/config/config.hpp"
#include "lastcall/core/workload.hpp"
#include "lastcall/kube/pods.hpp"

namespace lastcall::workload {

/// Which of a Node's pods a drain moves, and in which wave. It does no I/O.
///
/// A pod that no cordon keeps out is replaced here as soon as it is evicted. Evicting the replacement would only bring
/// another, so it is left alone.
class PodRoster {
 public:
  enum Wave : std::uint8_t { ordinary, critical, volumes, daemons };
  enum class Fate : std::uint8_t { moves, finished, stays, replacement };

  /// `record` is what `record()` gave earlier in this drain, if anything.
  PodRoster(const config::Kubernetes& config, const std::string& record);

  /// Takes in all of the Node's pods, and gives each one's fate.
  std::vector<Fate> list(const std::vector<kube::Pod>& pods);
  Fate change(const kube::Pod& pod);
  void remove(const std::string& uid);

  /// Pods that land from now on prove nothing about their owners. On a host that is staying they are counted all the
  /// same until there is a cordon, or they would be evicted and replaced for ever.
  void cordon_missing(bool going_away);
  /// Gives the pods that were left alone for their number while it was missing, and now move.
  std::vector<kube::Pod> cordon_in_place();

  [[nodiscard]] core::Item item(const kube::Pod& pod) const;

  /// The pods that move and are still there, by UID.
  [[nodiscard]] const std::map<std::string, kube::Pod>& moving() const { return moving_; }

  /// Never empty.
  [[nodiscard]] std::string record() const;
  /// Changes when the record does.
  [[nodiscard]] std::size_t revision() const { return replacing_.size() + originals_.size(); }

 private:
  Fate admit(const kube::Pod& pod);
  void note_leaving(const kube::Pod& pod);

  bool force_;
  bool daemonsets_;
  std::map<std::string, kube::Pod> moving_;
  std::set<std::string> replacements_;

  // The record: owners whose next pod will bypass the cordon, and those of their pods that came first.
  std::set<std::string> replacing_;
  std::set<std::string> originals_;

  /// For each owner that has lost a pod here, how many of its pods have landed since.
  std::map<std::string, int> late_pods_;
  std::map<std::string, kube::Pod> too_many_;  ///< replacements that are known only by that count, by UID
  bool cordoned_ = true;
  bool counting_ = true;
};

std::string pod_name(const kube::Pod& pod);
core::Item volume_item(const std::string& unique_name);

}  // namespace lastcall::workload
