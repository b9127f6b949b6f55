#include <malloc.h>
#include <sys/stat.h>

#include "lastcall/cli/common.hpp"
#include "lastcall/daemon/agent.hpp"

namespace lastcall::cli {

Exit run(const Options& options) {
  ignore_stray_signals();
  mallopt(M_ARENA_MAX, 1);   // NOLINT(concurrency-mt-unsafe): no thread has started. They do too little to need arenas
  umask(S_IWGRP | S_IWOTH);  // or the agent would distrust the folders that it makes
  const config::Config config = load_config(options);
  const log::Session logging{config.log_level, config.log_format};
  io::Loop loop{1};
  StopSignals stop{loop};
  const auto host = make_host(loop, config);

  daemon::Agent agent{*host, make_workloads(*host), false};
  const Result<> ended = io::block_on(loop, agent.run(stop.flag));
  return ended ? Exit::good : complain(ended.error().message);
}

}  // namespace lastcall::cli
