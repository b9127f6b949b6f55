#pragma once

#include "lastcall/workload/descriptor.hpp"

// The allocations of the Nomad client on this host.
namespace lastcall::workload::allocations {

inline constexpr const char* workload_name = "nomad";

struct Settings {
  bool enabled = false;
  std::string address = "http://127.0.0.1:4646";
  io::Path token_file;
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(Clients& clients, const config::Config& config);

}  // namespace lastcall::workload::allocations
