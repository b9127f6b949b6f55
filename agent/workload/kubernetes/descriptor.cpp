#include "lastcall/io/pod.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/kubernetes/checks.hpp"

namespace lastcall::workload::kubernetes {
namespace {

Result<> check_node_name(const std::string& name) {
  constexpr std::size_t max_length = 253;
  return config::require(name.empty() || io::made_of(name, ".-", max_length), "a Node's name");
}

Settings settings_of(const config::Config& config) {
  auto settings = config.section<Settings>();
  settings.trusted_users = config.trusted_users;
  if (settings.node.empty() && io::in_pod()) settings.node = io::environment("NODE_NAME");
  return settings;
}

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.http, clients.instance, settings_of(config));
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  const Settings settings = settings_of(config);
  OwnNode node{clients.http, clients.instance, settings};
  co_return co_await check_node(node, settings, config.core.reserve);
}

}  // namespace

Descriptor descriptor() {
  using config::section_key;
  return {.name = workload_name,
          .keys = {section_key("kubernetes.enabled", &Settings::enabled),
                   section_key("kubernetes.kubeconfig", &Settings::kubeconfig),
                   section_key("kubernetes.node", &Settings::node, check_node_name),
                   section_key("kubernetes.force", &Settings::force),
                   section_key("kubernetes.daemonsets", &Settings::daemonsets),
                   section_key("kubernetes.taint", &Settings::taint),
                   section_key("kubernetes.eviction_delay", &Settings::eviction_delay)},
          .create = create,
          .check = check,
          .shared_keys = {"agent.trusted_users"}};
}

}  // namespace lastcall::workload::kubernetes
