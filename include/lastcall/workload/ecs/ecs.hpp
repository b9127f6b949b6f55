#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::ecs {

inline constexpr const char* workload_name = "ecs";

struct Settings {
  config::Enabled enabled = config::Enabled::automatic;
  std::string agent_endpoint = "http://127.0.0.1:51678";
  Duration stop_timeout = 30s;
};

Descriptor descriptor();

/// `endpoint_named` says that the user set `ecs.agent_endpoint`, which shows that the host runs ECS.
std::unique_ptr<Workload> make_workload(io::HttpClient& http, aws::Api& api, Settings settings, bool endpoint_named);

}  // namespace lastcall::workload::ecs
