#include "lastcall/cli/setup.hpp"

#include "lastcall/cli/output.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::cli {

config::Config load_config(const Options& options) {
  return config::load(workload::config_keys(), options.config_file, options.overrides);
}

bool accept_config(const config::Config& config) {
  for (const std::string& error : config.errors) print_error(error);
  return config.errors.empty();
}

workload::Clients make_clients(io::Loop& loop) {
  return {loop, aws::Environment{io::environment_with_prefix("AWS_")}, io::Bus::system_address()};
}

}  // namespace lastcall::cli
