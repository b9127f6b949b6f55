#pragma once

#include "lastcall/io/process.hpp"

namespace lastcall::config {

struct EnvironmentFile {
  io::Environment variables;
  std::vector<std::size_t> ignored_lines;  ///< those that look like a setting, but that systemd skips
};

/// Reads an EnvironmentFile= as systemd.exec(5) describes it, which is not as a shell would.
EnvironmentFile parse_environment_file(std::string_view text);

}  // namespace lastcall::config
