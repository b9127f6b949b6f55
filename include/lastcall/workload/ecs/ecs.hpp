#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::ecs {

inline constexpr const char* workload_name = "ecs";
inline constexpr const char* endpoint_key = "ecs.agent_endpoint";

struct Settings {
  config::Enabled enabled = config::Enabled::automatic;
  std::string agent_endpoint = "http://127.0.0.1:51678";
  Duration stop_timeout = 30s;
  bool stop_locally = true;
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(Clients& clients, const config::Config& config);

}  // namespace lastcall::workload::ecs
