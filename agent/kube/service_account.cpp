#include "lastcall/kube/service_account.hpp"

#include "lastcall/io/json.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::kube {

Result<Kubeconfig> load_service_account(const FileReader& read) {
  const auto unusable = [](const Failure& failure) {
    // Never "no kubeconfig", which would mean that the host has not joined a cluster and so has no pods.
    return fail(Cause::invalid,
                "the pod's service account: {}; set automountServiceAccountToken to true, or set kubernetes.kubeconfig",
                failure.message);
  };
  const io::Path folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  const auto token = read(folder / "token");
  if (!token) return unusable(token.error());
  const auto ca = read(folder / "ca.crt");
  if (!ca) return unusable(ca.error());

  const std::string host = io::environment("KUBERNETES_SERVICE_HOST");
  const std::string port = io::environment("KUBERNETES_SERVICE_PORT");
  const bool v6 = host.find(':') != std::string::npos;
  Kubeconfig config{.server = fmt::format("https://{}:{}", v6 ? "[" + host + "]" : host, port.empty() ? "443" : port),
                    .tls = {.ca = *ca},
                    .token = std::string{io::trim(*token)}};
  if (!io::parse_url(config.server))
    return fail(Cause::invalid, "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not an address; correct them");
  if (!io::made_of(config.token, "+/=_-.~", kubeconfig_limit))
    return unusable(fail(Cause::invalid, "{} is not a token", (folder / "token").native()));
  return config;
}

std::string pod_uid_in(std::string_view token) {
  std::vector<std::string> parts = io::split(token, '.');
  if (parts.size() != 3) return {};
  // The claims are in base64url.
  std::ranges::replace(parts[1], '-', '+');
  std::ranges::replace(parts[1], '_', '/');
  const auto claims = json::parse(io::base64_decode(parts[1]).value_or(""));
  return claims ? json::text(*claims, "/kubernetes.io/pod/uid") : std::string{};
}

}  // namespace lastcall::kube
