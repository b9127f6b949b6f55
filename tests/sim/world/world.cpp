#include "world/world.hpp"

#include "lastcall/config/load.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::sim {
namespace {

// No socket is ever opened. The addresses only choose a server.
constexpr const char* kubernetes_url = "http://127.0.0.1:6443";
constexpr const char* engine_socket = "/run/docker.sock";
constexpr const char* webhook_url = "http://127.0.0.1:8080";

/// Far more than a drain of a thousand pods needs in one millisecond.
constexpr int max_events_at_once = 20'000;

}  // namespace

World::World(std::uint32_t seed) : timeline(seed) {
  host.servers = {{kubernetes_url, &kube},
                  {webhook_url, &webhook},
                  {"http://127.0.0.1:51678", &ecs_agent},
                  {"http://127.0.0.1:4646", &nomad},
                  {engine_socket, &docker}};
  const auto add_endpoint = [this](const char* variable, Server& server) {
    const std::string url = fmt::format("http://127.0.0.1:{}", host.servers.size());
    host.environment[variable] = url;
    host.servers[url] = &server;
  };
  add_endpoint("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata);
  add_endpoint("AWS_ENDPOINT_URL_AUTO_SCALING", group);
  add_endpoint("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2", elb);
  add_endpoint("AWS_ENDPOINT_URL_ECS", ecs);
  host.disk.files[config_path] = {};
}

void World::configure(std::string_view line) {
  timeline.trace("config", "{}", line);
  host.disk.files[config_path].content += fmt::format("{}\n", line);
}

void World::install_kubernetes() {
  has_kubernetes = true;
  configure("kubernetes.node = 'node-1'");
  host.disk.files["/var/lib/kubelet/kubeconfig"].content = fmt::format(
      "clusters: [{{cluster: {{server: '{}'}}}}]\ncontexts: [{{context: {{}}}}]\n"
      "users: [{{user: {{token: node}}}}]",
      kubernetes_url);
}

void World::install_ecs() {
  has_ecs = true;
  host.disk.files["/usr/lib/systemd/system/ecs.service"] = {};
}

void World::install_nomad() {
  has_nomad = true;
  configure("nomad.enabled = true");
}

void World::install_engine() {
  has_engine = true;
  host.disk.files[engine_socket] = {};
}

void World::install_webhook() { configure(fmt::format("webhook = [{{url = '{}/'}}]", webhook_url)); }

config::Config World::config() const {
  config::Config read;
  config::apply_text(workload::config_keys(), read, host.disk.files.at(config_path).content, config_path);
  return read;
}

void World::run_for(Duration length) {
  const Duration end = timeline.now() + length;
  for (int events_at_once = 0; events_at_once < max_events_at_once;) {
    host.run_agent_until_idle();
    const Duration timer = host.next_timer();
    const Duration next = std::min(timer, timeline.next());
    if (next > end) return timeline.advance_to(end);
    events_at_once = next > timeline.now() ? 0 : events_at_once + 1;
    if (timer < timeline.next()) {
      timeline.advance_to(timer);
      host.fire_next_timer();
    } else {
      timeline.run_next();
    }
  }
  throw std::runtime_error{"the agent is in a busy loop"};
}

json::Value World::status() const {
  const auto file = host.disk.files.find(status_path);
  return file == host.disk.files.end() ? nullptr : *json::parse(file->second.content);
}

}  // namespace lastcall::sim
