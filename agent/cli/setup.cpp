#include "lastcall/cli/setup.hpp"

#include <cstdlib>

#include "lastcall/cli/output.hpp"
#include "lastcall/config/load.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::cli {

config::Config load_config(const Options& options) {
  return config::load(workload::config_keys(), {options.config_file, options.overrides});
}

bool accept_config(const config::Config& config) {
  for (const std::string& error : config.errors) print_error(error);
  return config.errors.empty();
}

doctor::ServiceEnvironment use_service_environment(const config::Config& config) {
  io::Loop loop{1};
  io::Bus bus{loop, io::Bus::system_address()};
  doctor::ServiceEnvironment service = io::block_on(loop, doctor::read_service_environment(bus, config.source.value()));
  if (!service.found) return service;

  const auto affects_calls = [](const std::string& name) {
    return name.starts_with("AWS_") || name.starts_with("NOMAD_") || name == "SSL_CERT_FILE" ||
           io::lower(name).ends_with("_proxy");
  };
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has started
  for (const auto& [name, value] : io::environment_with_prefix("")) {
    // Dropping an endpoint would send calls to the real AWS that the caller has meant for somewhere else.
    const bool endpoint =
        name.starts_with("AWS_ENDPOINT_URL") || name.starts_with("AWS_EC2_METADATA_") || name == "AWS_CA_BUNDLE";
    if (affects_calls(name) && !endpoint) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : service.variables) {
    if (affects_calls(name) || name == "PATH") setenv(name.c_str(), value.c_str(), 1);
  }
  // NOLINTEND(concurrency-mt-unsafe)
  return service;
}

workload::Clients make_clients(io::Loop& loop) {
  return {loop, aws::Environment{io::environment_with_prefix("AWS_")}, io::Bus::system_address()};
}

}  // namespace lastcall::cli
