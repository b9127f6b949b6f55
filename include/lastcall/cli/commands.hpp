#pragma once

#include "lastcall/config/config.hpp"

namespace lastcall::cli {

enum class Exit : std::uint8_t { good = 0, failed = 1, usage = 2, draining = 75 };

/// The command line. Each command reads the options that it was given.
struct Options {
  std::optional<std::string> config_file;
  std::vector<std::string> overrides;
  bool json = false;
  bool watch = false;
  bool dry_run = false;
  bool no_doctor = false;
  bool wildcards = false;
  bool send_test = false;
  std::optional<Duration> within;
  std::optional<std::string> group;
  std::optional<std::string> cluster;
  std::optional<core::NoticeKind> rehearse;
  std::string reason;
  std::optional<std::string> hooks;
  std::string scenario;

  // For `report`.
  std::vector<std::string> files;
  std::optional<Duration> since;

  // For `hold` and `wait`.
  std::optional<std::string> run_dir;
  std::vector<std::string> command;
  std::optional<int> signal;
  Duration grace = 30s;
  bool any_notice = false;
  std::optional<Duration> timeout;
};

Exit run(const Options& options);
Exit status(const Options& options);
Exit drain(const Options& options);
Exit resume(const Options& options);
Exit reload(const Options& options);
/// Its exit status is the command's, which need not be one of Exit's names.
Exit hold(const Options& options);
Exit wait(const Options& options);
Exit drill(const Options& options);
Exit doctor(const Options& options);
Exit policy(const Options& options);
Exit show_report(const Options& options);
Exit show_config(const Options& options);

/// The ExecStop command of lastcall-shutdown.service.
Exit shutdown(const Options& options);

/// The first command of lastcall-restart.service.
Exit wait_for_hooks(const Options& options);

/// The chart's preStop command. The next pod may be slow to start, or never come.
Exit wait_for_drain(const Options& options);

/// Parses the command line, and runs its command.
Exit dispatch(int count, const char* const* arguments);

}  // namespace lastcall::cli
