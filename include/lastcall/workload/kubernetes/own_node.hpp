#pragma once

#include "lastcall/kube/node.hpp"
#include "lastcall/workload/kubernetes/kubernetes.hpp"

namespace lastcall::workload::kubernetes {

/// The `code` of a Failure where the Node's providerID names another instance.
inline constexpr std::string_view foreign_node = "foreign";

/// This host's Node: connects with the kubelet's credentials, checks that the Node is ours, and marks it.
class OwnNode {
 public:
  OwnNode(io::HttpClient& http, aws::Instance& instance, Settings settings);

  [[nodiscard]] io::Loop& loop() const { return loop_; }
  kube::Client& client() { return client_; }

  Task<Result<std::string>> name() { return naming_.run(find_name()); }
  Task<Result<kube::Node>> get() { return getting_.run(fetch()); }

  /// Empty unless the kubeconfig gets its token from EKS. Elsewhere a cluster has no name.
  [[nodiscard]] std::string eks_cluster() const;

  /// Whether this process has seen a Node of that name, and found it to be this instance's.
  [[nodiscard]] bool verified(const std::string& name) const { return name == verified_name_; }
  [[nodiscard]] bool ever_seen() const { return !verified_name_.empty(); }

  /// Cordons the Node, and with `kubernetes.taint` taints it. For a drain it also sets the label and the condition.
  /// Only the cordon and the label have to work.
  Task<Answer> mark(WorkloadEvents& events, kube::Node node, core::PrepareRequest request, bool recheck);

  /// Removes our marks. It answers `not_yet` if the cordon has to stay for now.
  Task<Answer> unmark(WorkloadEvents& events, kube::Node node);

  /// Sends an Event with the drain's outcome.
  Task<> announce_outcome(core::Outcome outcome, std::string summary);

  [[nodiscard]] WallTime now() const { return instance_.now().wall; }

  /// Ends when the writes that `mark` left running in the background have finished.
  Task<> until_writes_finish() { const auto permit = co_await background_writes_.acquire(); }

 private:
  Task<Result<std::string>> find_name();
  Task<Result<kube::Node>> fetch();
  Task<Result<kube::Credential>> credential(kube::Kubeconfig config);
  Task<Result<>> cordon(kube::Node node, core::PrepareRequest request);
  Task<> announce(kube::Node node, core::PrepareRequest request, bool is_new);
  Task<> taint();
  Task<> write_optional(std::string what, kube::Call call);
  Task<Result<>> set_taint(bool on);

  io::Loop& loop_;
  aws::Instance& instance_;
  Settings settings_;
  kube::Client client_;
  io::SharedCall<Result<std::string>> naming_;
  io::SharedCall<Result<kube::Node>> getting_;
  std::string name_;
  std::string verified_name_;
  std::optional<kube::Node> marked_;      ///< as `mark` last saw it
  std::string announced_;                 ///< the message of the latest condition and Event
  io::AsyncSemaphore background_writes_;  ///< held by the condition, Event and taint writes, which no answer waits for
};

}  // namespace lastcall::workload::kubernetes
