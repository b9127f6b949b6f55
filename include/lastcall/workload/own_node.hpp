#pragma once

#include "lastcall/kube/node.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {

/// This host's Node: reaching it as the kubelet does, making sure that it is ours, and marking it.
class OwnNode {
 public:
  explicit OwnNode(Host& host);

  kube::Client& client() { return client_; }

  /// Fails as denied where its providerID names another instance.
  Task<Result<kube::Node>> get();

  /// The cordon, and for a drain the label, the condition and the taint. Only the first two have to work.
  Task<Result<>> mark(kube::Node node, core::Brief brief);

  /// Fails as blocked where the cordon has to stay for now.
  Task<Result<>> unmark(kube::Node node);

 private:
  Task<Result<std::string>> name();
  Task<Result<kube::Credential>> credential(kube::Kubeconfig config);
  Task<Result<>> set_taint(bool on);

  Host& host_;
  kube::Client client_;
  std::string name_;
  std::optional<core::Brief> announced_;
};

}  // namespace lastcall::workload
