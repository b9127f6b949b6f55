#include "lastcall/doctor/policy.hpp"

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"

namespace lastcall::cli {

Exit policy(const Options& options) {
  io::Loop loop{1};
  const config::Config config = load_config(options);
  if (!accept_config(config)) return Exit::usage;
  workload::Clients clients = make_clients(loop);
  const workload::PolicyScope scope = io::block_on(loop, doctor::find_policy_scope(clients, options.group));
  print_json(io::block_on(loop, doctor::policy(clients, config, scope, !options.no_doctor)));
  if (scope.group == "*") print_error("no group is known, so this covers every group; narrow it with --group NAME");
  return Exit::good;
}

}  // namespace lastcall::cli
