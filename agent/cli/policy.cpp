#include "lastcall/doctor/policy.hpp"

#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"

namespace lastcall::cli {

Exit policy(const Options& options) {
  io::Loop loop{1};
  const config::Config config = load_config(options);
  if (!accept_config(config)) return Exit::usage;
  for (const std::string& problem : use_service_environment(config).problems) print_error(problem);
  workload::Clients clients = make_clients(loop);
  const workload::PolicyScope given{.group = options.group.value_or("*"), .cluster = options.cluster.value_or("*")};
  const workload::PolicyScope scope = io::block_on(loop, doctor::find_policy_scope(clients, given));
  workload::Permissions permissions =
      io::block_on(loop, doctor::find_permissions(clients, config, scope, !options.no_doctor));

  // With a write on "*", any process on one instance could take every other service out of production.
  std::erase_if(permissions, [&](const workload::Permission& permission) {
    if (permission.unknown.empty() || options.wildcards) return false;
    print_error(fmt::format("{} is left out: {}, or allow all with --wildcards", permission.id, permission.unknown));
    return true;
  });
  print_json(doctor::to_policy(permissions));
  return Exit::good;
}

}  // namespace lastcall::cli
