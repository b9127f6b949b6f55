#pragma once

#include "lastcall/workload/descriptor.hpp"

namespace lastcall::workload::units {

inline constexpr const char* workload_name = "systemd";

/// Names or patterns of units.
struct Settings {
  std::vector<std::string> units;
  std::vector<std::string> stop_first;

  [[nodiscard]] std::vector<std::string> patterns() const {
    std::vector<std::string> all = stop_first;
    all.insert(all.end(), units.begin(), units.end());
    return all;
  }
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(io::Bus& bus, Settings settings);

/// A unit's name in status and logs.
inline std::string title(const std::string& unit) { return "unit " + unit; }

}  // namespace lastcall::workload::units
