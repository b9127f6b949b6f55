#pragma once

#include "lastcall/drill/scenarios.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::drill {

struct Beat {
  Duration elapsed;
  std::optional<Duration> time_left;
  std::optional<log::Level> level;  ///< none where it is the cloud that acts
  std::string_view text;
};

struct Options {
  std::optional<io::Path> hooks;  ///< the user's, in place of the samples
  std::optional<Duration> window;
  std::function<void(const Beat&)> tell;
};

/// Runs the real agent against the built-in cloud, in a temporary folder, and gives how it ended.
/// It fails where the scenario did not reach its end.
Task<Result<report::Snapshot>> run(io::Loop& loop, const Scenario& scenario, Options options, io::Flag& interrupted);

}  // namespace lastcall::drill
