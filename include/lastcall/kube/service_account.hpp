#pragma once

#include "lastcall/kube/kubeconfig.hpp"

// What an agent that runs in a pod is given by the kubelet.
namespace lastcall::kube {

/// The API server's address, and the pod's own token and CA. The kubelet replaces the token before it expires.
Result<Kubeconfig> load_service_account(const FileReader& read);

/// The UID of the pod that a service account's token is bound to. Empty for any other token. It checks no signature.
std::string pod_uid_in(std::string_view token);

}  // namespace lastcall::kube
