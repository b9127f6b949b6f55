#include <sys/stat.h>

#include "lastcall/cli/common.hpp"
#include "lastcall/daemon/agent.hpp"

namespace lastcall::cli {

Exit run(const Options& options) {
  ignore_write_signals();
  umask(S_IWGRP | S_IWOTH);  // or the agent would distrust the folders that it makes
  const config::Config config = load_config(options);
  const log::Session logging{config.log_level, config.log_format};
  io::Loop loop{1};
  StopSignals stop{loop};
  const auto host = make_host(loop, config);

  for (;;) {
    auto folders = daemon::Folders::claim(config);
    if (!folders) return complain(folders.error().message);
    daemon::Agent agent{*host, make_workloads(*host), std::move(*folders), false};
    const Result<> ended = io::block_on(loop, agent.run(stop.flag));
    if (ended) return Exit::good;
    log::warn("{}", ended.error().message);
  }
}

}  // namespace lastcall::cli
