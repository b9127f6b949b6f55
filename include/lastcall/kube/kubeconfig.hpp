#pragma once

#include "lastcall/io/http.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/trusted_users.hpp"

namespace lastcall::kube {

struct Plugin {
  io::Command command;  ///< a bare program name is looked for on PATH; the environment holds only the file's own
  std::string api_version;
  bool wants_cluster_info = false;
  io::TrustedUsers trusted_owners{};  ///< who else may own the program
};

/// A kubeconfig's current context, with the files that it names read in.
struct Kubeconfig {
  std::string server;
  std::string proxy;
  io::Tls tls;
  std::string token;
  std::optional<Plugin> plugin;
};

inline constexpr std::size_t kubeconfig_limit = std::size_t{256} * 1024;

using FileReader = std::function<Result<std::string>(const io::Path&)>;

/// YAML or JSON. Relative paths start at `folder`.
Result<Kubeconfig> parse_kubeconfig(const std::string& text, const io::Path& folder, const FileReader& read);

/// The `code` of a Failure where the kubeconfig itself is missing.
inline constexpr std::string_view no_kubeconfig = "no kubeconfig";

/// With an empty path, the kubelet's own, or else in a pod its service account. Every file must be trusted, but one of
/// `trusted_users` may own it.
Result<Kubeconfig> load_kubeconfig(const io::Path& named, const std::vector<std::string>& trusted_users);

/// The first kubeconfig that exists at the paths of the known distributions.
std::optional<io::Path> find_kubelet_kubeconfig();

/// The subject's common name; empty where it is no certificate.
std::string common_name(const std::string& certificate);

}  // namespace lastcall::kube
