#pragma once

#include "lastcall/workload/descriptor.hpp"

// Holds: the shared locks on RUN_DIR/hold by which applications keep a drain from finishing.
namespace lastcall::workload::holds {

inline constexpr const char* workload_name = "holds";
inline constexpr const char* allow_key = "holds.allow";

struct Settings {
  std::string allow = "anyone";  ///< or "root", or a group
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(io::Loop& loop, const config::Config& config);

/// Makes the file, and lets only those in `holds.allow` open it. If their group is unknown, only root can. It writes to
/// the disk.
Result<> make_hold_file(const config::Config& config);

}  // namespace lastcall::workload::holds
