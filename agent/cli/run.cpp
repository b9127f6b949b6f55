#include <malloc.h>
#include <sys/stat.h>

#include <csignal>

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
  static_cast<void>(signal(SIGHUP, SIG_IGN));  // until there is an agent to reload
  const config::Config config = load_config(options);
  const log::Session logging{config.log_level, config.log_format};

  io::Loop loop{1};
  io::AsyncEvent stop{loop};
  const SignalHandler on_stop{loop, {SIGTERM, SIGINT, SIGQUIT}, [&] { stop.set(); }};
  workload::Clients clients = make_clients(loop);
  daemon::Agent agent{clients, config, workload::create_all(clients, config)};
  const SignalHandler on_reload{loop, {SIGHUP}, [&] { agent.request_reload(); }};
  const Result<> ended = io::block_on(loop, agent.run(stop));
  return ended ? Exit::good : print_error(ended.error().message);
}

}  // namespace lastcall::cli
