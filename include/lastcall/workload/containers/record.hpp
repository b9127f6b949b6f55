#pragma once

#include <string>
#include <vector>

namespace lastcall::workload::containers {

/// In place of `started_at`, where the engine could not tell.
inline constexpr const char* unknown_start = "unknown";

/// A container that the agent has asked to stop.
struct Stopped {
  int wave = 0;
  std::string id;
  std::string started_at;  ///< of the run that was stopped. If it differs later, the container has been started since
  std::string name;
  std::string socket;  ///< of its engine
  bool operator==(const Stopped&) const = default;
};

/// The undo record has one line for each, with tabs between its fields.
std::vector<Stopped> parse_record(std::string_view text);
std::string to_record(const std::vector<Stopped>& containers);

/// Whether the record has that run of the container, or with `unknown_start` any run.
bool is_recorded(std::string_view record, const Stopped& container);

/// Adds `more`. A name is unique in an engine, so an entry replaces an earlier one of the same name.
std::string merge(std::string record, const std::vector<Stopped>& more);

}  // namespace lastcall::workload::containers
