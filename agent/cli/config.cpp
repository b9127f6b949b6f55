#include "lastcall/cli/output.hpp"
#include "lastcall/cli/setup.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::cli {

Exit show_config(const Options& options) {
  const config::Config config = load_config(options);
  if (!accept_config(config)) return Exit::usage;

  json::object settings;
  for (const config::Key& key : workload::config_keys()) {
    const auto found = config.origins.find(std::string{key.name});
    const std::string origin = found == config.origins.end() ? "default" : found->second;
    const json::Value value = key.get(config);
    settings[key.name] = {{"value", value}, {"source", origin}};
    const std::string line = fmt::format("{} = {}", key.name, value.is_null() ? "(not set)" : json::write(value));
    if (!options.json)
      print(fmt::format("{:46} {}\n", line, terminal().paint(report::Colour::dim, "# " + io::printable(origin))));
  }
  for (const std::string& replaced : config.replaced_lists) print_error(replaced);
  if (options.json)
    print_json({{"version", 1}, {"settings", std::move(settings)}, {"warnings", json::from(config.replaced_lists)}});
  return Exit::good;
}

}  // namespace lastcall::cli
