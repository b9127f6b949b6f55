#include <malloc.h>
#include <sys/stat.h>

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"
#include "lastcall/cli/signals.hpp"
#include "lastcall/daemon/agent.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::cli {

Exit run(const Options& options) {
  ignore_stray_signals();
  mallopt(M_ARENA_MAX, 1);   // NOLINT(concurrency-mt-unsafe): no thread has started. They do too little to need arenas
  umask(S_IWGRP | S_IWOTH);  // or the agent would distrust the folders that it makes
  const config::Config config = load_config(options);
  const log::Session logging{config.log_level, config.log_format};
  io::Loop loop{1};
  StopSignals stop{loop};
  workload::Clients clients = make_clients(loop);

  daemon::Agent agent{clients, config, workload::create_all(clients, config)};
  const Result<> ended = io::block_on(loop, agent.run(stop.received));
  return ended ? Exit::good : print_error(ended.error().message);
}

}  // namespace lastcall::cli
