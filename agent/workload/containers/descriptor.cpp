#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"

namespace lastcall::workload::containers {
namespace {

constexpr const char* enabled_key = "docker.enabled";

Result<> check_socket(const std::string& socket) {
  constexpr std::size_t max_length = 107;  // the kernel's limit
  const io::Path path = Settings{.socket = socket}.socket_path();
  return config::require(
      socket.empty() || (path.is_absolute() && io::printable(path.native(), max_length) == path.native()),
      R"(the full path of a socket, such as "/run/docker.sock", of at most 107 bytes)");
}

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.http, config.section<Settings>());
}

std::string item_names(const std::vector<core::Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const core::Item& item : items) names.push_back(item.name);
  std::ranges::sort(names);
  return io::some_of(names);
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  docker::Engine engine{clients.http, config.section<Settings>().socket_path()};
  const auto found = co_await preview(engine);
  if (!found) {
    co_return Findings(1, {workload_name, Grade::fail, found.error().message + "; no container would be stopped",
                           "# see why with: systemctl status docker.service podman.socket"});
  }
  Findings findings{{workload_name, Grade::ok,
                     found->items.empty() ? "the engine answers, and runs no container that a drain would stop"
                                          : item_names(found->items) + " would be stopped"}};
  if (!found->warnings.empty()) {
    findings.push_back({"docker-containers", Grade::warn, io::some_of(found->warnings),
                        "# if that is intended, do nothing; the label lastcall.ignore=true leaves a container alone"});
  }
  co_return findings;
}

Task<Findings> suggest(Clients& clients, const config::Config& config) {
  if (config.origins.contains(enabled_key)) co_return Findings{};
  docker::Engine engine{clients.http, config.section<Settings>().socket_path()};
  const auto found = co_await preview(engine);
  if (failed_with(found, docker::no_socket)) co_return Findings{};
  if (!found) co_return Findings(1, {workload_name, Grade::skip, found.error().message + "; docker.enabled is off"});
  if (found->items.empty())
    co_return Findings(
        1, {workload_name, Grade::ok, "docker.enabled is off, and the engine runs no container that it would stop"});
  co_return Findings(1, {workload_name, Grade::warn,
                         fmt::format("docker.enabled is off, so {} would get no stop signal", item_names(found->items)),
                         enable_fix("docker", config.source.value_or(config::Source{}).folder())});
}

}  // namespace

Descriptor descriptor() {
  return {.name = workload_name,
          .keys = {config::section_key(enabled_key, &Settings::enabled),
                   config::section_key(socket_key, &Settings::socket, check_socket)},
          .create = create,
          .check = check,
          .suggest = suggest};
}

}  // namespace lastcall::workload::containers
