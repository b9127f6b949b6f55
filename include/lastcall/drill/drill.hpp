#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/drill/scenarios.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::drill {

struct TimelineEntry {
  Duration elapsed;
  std::optional<Duration> time_left;
  std::optional<log::Level> level;  ///< none for an action of the cloud
  std::string_view text;
};

struct Options {
  std::optional<io::Path> hooks;  ///< the user's, in place of the samples
  std::optional<Duration> window;
  config::Config settings{};  ///< the user's. Only those for which `uses_key` is true count
  std::function<void(const TimelineEntry&)> print_entry;
};

/// Whether a drill applies this key. It has its own folders, cloud and workloads, and reports to nobody.
bool uses_key(std::string_view key);

/// Runs the real agent against the built-in cloud, in a temporary folder, and returns its final status. It fails if the
/// scenario did not reach its end.
Task<Result<report::Snapshot>> run(io::Loop& loop, const Scenario& scenario, Options options,
                                   io::AsyncEvent& interrupted);

}  // namespace lastcall::drill
