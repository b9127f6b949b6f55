#include "lastcall/doctor/policy.hpp"

#include "lastcall/cli/common.hpp"

namespace lastcall::cli {

Exit policy(const Options& options) {
  io::Loop loop{1};
  const auto host = make_host(loop, load_config(options));
  if (!accept_config(host->config)) return Exit::usage;
  const doctor::Reach reach = io::block_on(loop, doctor::learn_reach(*host, options.group));
  print_json(doctor::policy(host->config, reach, !options.no_doctor));
  if (reach.group == "*") complain("no group is known, so this covers every group; narrow it with --group NAME");
  return Exit::good;
}

}  // namespace lastcall::cli
