#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::kubernetes {

inline constexpr const char* workload_name = "kubernetes";

struct Settings {
  config::Enabled enabled = config::Enabled::automatic;
  io::Path kubeconfig;
  std::string node;
  bool force = true;
  bool daemonsets = false;
  bool taint = false;
  Duration eviction_delay{};
  std::vector<std::string> trusted_users{};
};

Descriptor descriptor();

/// `instance` signs the token for EKS, and says which Node is this host's.
std::unique_ptr<Workload> make_workload(io::HttpClient& http, aws::Instance& instance, Settings settings);

}  // namespace lastcall::workload::kubernetes
