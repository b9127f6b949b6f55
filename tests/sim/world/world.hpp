#pragma once

#include "world/host/host.hpp"
#include "world/servers/autoscaling.hpp"
#include "world/servers/docker.hpp"
#include "world/servers/ecs.hpp"
#include "world/servers/kubernetes.hpp"
#include "world/servers/nomad.hpp"
#include "world/servers/webhook.hpp"

namespace lastcall::sim {

/// One instance and every server that its agent can call, in memory and on a virtual clock.
///
/// The agent is the real one: daemon, clients and workloads. Only the system calls under it (agent/os) are replaced,
/// by the files in os/.
class World {
 public:
  explicit World(std::uint32_t seed = 1);

  /// Adds a line to the configuration file.
  void configure(std::string_view line);
  void install_kubernetes();
  void install_ecs();
  void install_nomad();
  /// Only its socket. `docker.enabled` makes the agent drain it.
  void install_engine();
  void install_webhook();
  /// The configuration, as the agent reads it.
  [[nodiscard]] config::Config config() const;

  /// Throws if the agent keeps running without letting time pass.
  void run_for(Duration length);

  /// The content of status.json. Null if there is none.
  [[nodiscard]] json::Value status() const;

  Timeline timeline;
  Metadata metadata{timeline};
  Elb elb{timeline, metadata.instance_id};
  AutoScaling group{timeline, metadata, elb};
  Ecs ecs{timeline};
  EcsAgent ecs_agent{timeline, ecs};
  Docker docker{timeline, ecs};
  Nomad nomad{timeline};
  Kubernetes kube{timeline, metadata.instance_id};
  Systemd systemd{timeline};
  Webhook webhook{timeline};
  Host host{timeline, systemd};

  bool has_kubernetes = false;
  bool has_ecs = false;
  bool has_nomad = false;
  bool has_engine = false;
};

}  // namespace lastcall::sim
