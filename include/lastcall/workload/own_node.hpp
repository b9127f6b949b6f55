#pragma once

#include "lastcall/kube/node.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {

/// The `code` of a Failure where the Node's providerID names another instance.
inline constexpr std::string_view foreign_node = "foreign";

/// This host's Node: reaching it as the kubelet does, making sure that it is ours, and marking it.
class OwnNode {
 public:
  explicit OwnNode(Host& host);

  kube::Client& client() { return client_; }

  Task<Result<std::string>> name() { return naming_.run(); }
  Task<Result<kube::Node>> get() { return getting_.run(); }

  /// Whether this process has seen a Node of that name, and found it to be this instance's.
  [[nodiscard]] bool verified(const std::string& name) const { return name == verified_name_; }
  [[nodiscard]] bool ever_seen() const { return !verified_name_.empty(); }

  /// The cordon, and for a drain the label, the condition and the taint. Only the first two have to work.
  Task<Answer> mark(WorkloadEvents& events, kube::Node node, core::PrepareRequest request, bool recheck);

  /// `not_yet` where the cordon has to stay for now.
  Task<Answer> unmark(WorkloadEvents& events, kube::Node node);

  /// Ends once no write that `mark` left running can still land.
  Task<> until_quiet() { const auto pass = co_await extras_.enter(); }

 private:
  Task<Result<std::string>> find_name();
  Task<Result<kube::Node>> fetch();
  Task<Result<kube::Credential>> credential(kube::Kubeconfig config);
  Task<Result<>> cordon(kube::Node node, core::PrepareRequest request);
  Task<> announce(kube::Node node, core::PrepareRequest request, bool news);
  Task<> taint();
  Task<> write_extra(std::string what, kube::Call call);
  Task<Result<>> set_taint(bool on);

  Host& host_;
  kube::Client client_;
  io::SharedCall<Result<std::string>> naming_;
  io::SharedCall<Result<kube::Node>> getting_;
  std::string name_;
  std::string verified_name_;
  std::string announced_;  ///< the message of the latest condition and Event
  io::Turnstile extras_;   ///< held by the writes that no answer depends on
};

}  // namespace lastcall::workload
