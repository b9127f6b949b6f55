#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::load_balancer {

inline constexpr const char* workload_name = "load balancer";

struct Settings {
  config::Enabled enabled = config::Enabled::automatic;
  std::vector<std::string> target_groups;

  /// True unless the user has said that there are target groups. A denied look-up then counts as finding none.
  [[nodiscard]] bool optional() const { return enabled == config::Enabled::automatic && target_groups.empty(); }
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(io::Loop& loop, aws::Api& api, Settings settings);

}  // namespace lastcall::workload::load_balancer
