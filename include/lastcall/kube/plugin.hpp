#pragma once

#include "lastcall/kube/kubeconfig.hpp"

namespace lastcall::kube {

/// What an exec plugin hands out: a token, a client certificate, or both.
struct Credential {
  std::string token;
  std::string certificate{};
  std::string key{};
  std::optional<WallTime> expires{};
};

using TokenSource = std::function<Task<Result<Credential>>(Kubeconfig)>;

/// Runs the kubeconfig's plugin, if it is trusted, for 30 s at most. `inherited` joins the basic environment.
Task<Result<Credential>> run_plugin(io::Loop& loop, Kubeconfig config, io::Environment inherited);

Result<Credential> parse_credential(std::string_view output);

}  // namespace lastcall::kube
